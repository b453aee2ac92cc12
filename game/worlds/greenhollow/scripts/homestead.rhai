// Lights the hamlet's beacon when somebody builds within this zone.
bind soft beacon;

fn on_structure_placed(player, kind) {
    if me.settled != true {
        me.settled = true;
        say(`The hamlet has seen the new ${kind}, and lights its beacon`);
        if beacon != () {
            beacon.lit = true;
        }
    }
}

// The beacon may have been away at the time.
fn on_beacon_load() {
    if me.settled == true {
        beacon.lit = true;
    }
}
