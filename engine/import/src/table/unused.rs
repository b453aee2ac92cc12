//! Tells a column that nothing needs, such as `Notes`, from one that was meant to place the plants, such as `Heading`.

use super::field::{Field, Group, Slot, Text, known_names, simplify};
use super::row::Row;
use crate::names::words;

/// What a column that is not read seems to be about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Aspect {
    Place,
    /// A whole rotation, which another column may give too.
    Heading,
    /// A part of one.
    Turn,
    Size,
    Kind,
}

const WORDS: [(Aspect, &str); 4] = [
    (
        Aspect::Place,
        "offset origin shift pivot position pos location loc translation matrix transform xform mirror flip",
    ),
    (
        Aspect::Heading,
        "heading angle direction dir bearing azimuth facing forward turn spin theta rotation rot rotate orientation \
         quaternion quat euler degrees radians drehung winkel rotación rotacion rotazione rotação",
    ),
    (Aspect::Turn, "yaw pitch roll tilt lean up"),
    (Aspect::Size, "scale scaling size skalierung größe groesse échelle echelle escala scala"),
];
/// Words that leave the meaning of those above as it is. Any other changes it, as in `Stack Size` and `Wind Direction`.
const QUALIFIERS: &str = "x y z w xy xyz deg rad m cm in world local global relative plant tree instance mesh object \
                          uniform factor multiplier vector axis vertical horizontal";
/// Words of their own, though they are one slip from a column's name.
const NOT_SLIPS: [&str; 7] = ["patch", "ditch", "role", "raw", "find", "wind", "resources"];

pub(super) fn aspect_of(name: &str) -> Option<Aspect> {
    let is_in = |list: &str, word: &str| list.split(' ').any(|known| known == word);
    let of_word = |word: &str| {
        let bare = word.strip_suffix(['x', 'y', 'z', 'w']).unwrap_or(word);
        WORDS.iter().find(|(_, list)| is_in(list, word) || is_in(list, bare)).map(|found| found.0)
    };
    let words = words(name);
    let aspects = words.iter().filter(|word| !is_in(QUALIFIERS, word)).map(|word| of_word(word));
    match aspects.collect::<Option<Vec<_>>>().as_deref() {
        Some([first, others @ ..]) => Some(if others.contains(&Aspect::Turn) { Aspect::Turn } else { *first }),
        // These mean the same whatever follows, as in `Yaw from north`.
        _ if words.first().is_some_and(|first| is_in("yaw rotation heading", first)) => Some(Aspect::Heading),
        _ if words.first().is_some_and(|first| first == "scale") => Some(Aspect::Size),
        _ => misspelt(&simplify(name)).or_else(|| misspelt(&simplify(name.split_once(['(', '['])?.0))),
    }
}

fn misspelt(name: &str) -> Option<Aspect> {
    if NOT_SLIPS.contains(&name) {
        return None;
    }
    let meant =
        known_names().find(|known| known.len().abs_diff(name.len()) < 2 && strsim::osa_distance(known, name) <= 1)?;
    match Field::named(&meant)? {
        Field::Text(Text::Kind, _) => Some(Aspect::Kind),
        Field::Number(Slot(Slot::SCALE..)) | Field::Group(Group::Scale) => Some(Aspect::Size),
        Field::Number(_) | Field::Group(_) => Some(Aspect::Turn),
        _ => None,
    }
}

impl Aspect {
    /// Whether a cell would change nothing: it holds no numbers, or only those of a plant that is left as it is.
    pub fn is_neutral(self, cell: &str) -> bool {
        let numbers = cell.split(|letter: char| !letter.is_ascii_digit() && !"-.".contains(letter));
        let mut numbers = numbers.filter_map(|number| number.parse::<f64>().ok());
        !["true", "yes"].iter().any(|word| cell.trim().eq_ignore_ascii_case(word))
            && numbers.all(|number| number == if self == Self::Size { 1.0 } else { 0.0 })
    }

    /// Whether a row may be wrong without this cell.
    pub fn matters(self, cell: &str, row: &Row) -> bool {
        match self {
            Self::Kind => row.texts[Text::Kind as usize].is_empty(),
            Self::Heading if row.has(Slot::QUATERNION, Slot::SCALE - Slot::QUATERNION) => false,
            Self::Size if row.has(Slot::SCALE, 3) && row.numbers[Slot::SCALE..][..3].iter().all(Option::is_some) => {
                false
            }
            Self::Size if row.has(Slot::UNIFORM_SCALE, 1) => false,
            _ => !self.is_neutral(cell),
        }
    }
}
