// The bell opens the east cottage, which ties two far places together: the map check will say so.
on(actor("bell"), "overlap", ring);

fn ring() {
    actor("bell").rung += 1;
    actor("beacon").lit = true;
    actor("east/cottage/door").solid = false;
    say(`The bell has rung ${actor("bell").rung} times`);
}
