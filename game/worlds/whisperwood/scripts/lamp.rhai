// Lights a lamp for a while when somebody comes near.
bind lamp;

fn on_overlap() {
    lamp.lit = true;
    after(20, "go_out");
}

fn go_out() {
    lamp.lit = false;
}
