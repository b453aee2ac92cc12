// Opens a gate once `me.owed` of `me.item` has been brought to the box, in as many loads as it takes.
bind box;
bind gate;

fn on_box_overlap(player) {
    if me.owed == 0 {
        return;
    }
    me.owed -= player.take(me.item, me.owed);
    if me.owed > 0 {
        player.say(`Bring ${me.owed} ${me.item} here, and the gate will open`);
    } else {
        say(`The ${me.item} is delivered, and the gate opens`);
        gate.solid = false;
    }
}
