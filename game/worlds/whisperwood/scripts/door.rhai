// A door that opens for whoever comes up to it, and shuts a little after the latest comer has gone.
bind door;

fn on_overlap(player) {
    door.solid = false;
    me.last = player.id;
    cancel("shut");
}

fn on_leave(player) {
    if me.last == player.id {
        after(3, "shut");
    }
}

fn shut() {
    door.solid = true;
}
