// Adds a half to every harvest within this zone. The stone glows when it does.
bind stone;

fn on_overlap(player) {
    player.say("Harvests are richer in this glade");
}

fn on_harvest(player, item, amount) {
    let extra = player.give(item, amount / 2);
    if extra > 0 {
        player.say(`The glade adds ${extra} ${item}`);
        stone.lit = true;
        after(8, "fade");
    }
}

fn fade() {
    stone.lit = false;
}
