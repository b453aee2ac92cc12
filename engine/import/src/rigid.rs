//! Which meshes the wind leaves alone, by their names.

use crate::names::words;

const ROCKS: &str = "rock stone boulder pebble cliff crystal ore gravel rubble log stump";
/// `Stone Pine` and `Rock Fern` are plants.
const PLANTS: &str =
    "tree pine oak maple elm fern grass rose flower weed bush shrub plant cress crop lily reed vine ivy";

pub(crate) fn is_rock(name: &str) -> bool {
    let words = words(name);
    let is_in =
        |list: &str, word: &str| list.split(' ').any(|known| known == word || Some(known) == word.strip_suffix('s'));
    // The last of such words says what the thing is, as in `Oak Stump`.
    words.iter().rfind(|word| is_in(ROCKS, word) || is_in(PLANTS, word)).is_some_and(|word| is_in(ROCKS, word))
}
