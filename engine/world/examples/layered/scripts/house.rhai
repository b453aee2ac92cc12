// The door opens for whoever stands on the mat, and shuts two seconds after they leave.
on(actor("mat"), "overlap", open);
on(actor("mat"), "leave", leave);

fn open() {
    cancel("shut");
    actor("door").solid = false;
}

fn leave() {
    after(2, "shut");
}

fn shut() {
    actor("door").solid = true;
}
