// Opens a gate if all three plates are trodden before the first goes dark.
bind first;
bind second;
bind third;
bind gate;

const SECONDS = 12;

fn on_first_overlap(player) { tread(first, player); }
fn on_second_overlap(player) { tread(second, player); }
fn on_third_overlap(player) { tread(third, player); }

fn tread(plate, player) {
    if plate.lit == true {
        return;
    }
    plate.lit = true;
    let lit = 0;
    for each in [first, second, third] {
        if each.lit == true { lit += 1; }
    }
    if lit == 1 {
        player.say(`Tread the other two plates within ${SECONDS} seconds`);
        after(SECONDS, "darken");
    } else if lit == 3 {
        cancel("darken");
        say("The vault opens");
        gate.solid = false;
    }
}

fn darken() {
    for each in [first, second, third] {
        each.lit = false;
    }
}
