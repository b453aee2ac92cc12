// Ten sheaves open this farm's barn, and put out the hamlet's beacon if that is loaded.
const SHEAVES = 10;

on(actor("field"), "harvest", count);

fn count(player, item, amount) {
    let field = actor("field");
    field.harvested += amount;
    if field.harvested >= SHEAVES {
        actor("barn/door").solid = false;
        let beacon = soft_actor("/beacon");
        if beacon != () {
            beacon.lit = false;
        }
    }
}
