// Gives `me.amount` of `me.item` to the first who finds it.

fn on_overlap(player) {
    if !me.hidden {
        me.hidden = true;
        player.give(me.item, me.amount);
        player.say(`You find ${me.amount} ${me.item}`);
    }
}
