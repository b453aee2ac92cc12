// Opens the gate at once.

bind door;
bind soft lookout;

fn on_door_load() {
    door.solid = false;
}
