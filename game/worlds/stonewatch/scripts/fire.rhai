// A watch fire, which takes a little wood.
bind fire;
bind soft next;

const WOOD = 5;

fn on_overlap(player) {
    if fire.lit == true {
        return;
    }
    if player.count("wood") < WOOD {
        player.say(`This fire needs ${WOOD} wood`);
        return;
    }
    player.take("wood", WOOD);
    fire.lit = true;
    // The next fire is loaded only if another player is near it.
    if next?.lit == true {
        say(`A watch fire burns, and the ${me.way} one answers`);
    } else {
        say(`A watch fire burns. The next stands in the ${me.way}`);
    }
}
