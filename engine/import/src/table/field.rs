//! What a column's name, or a key within a cell, stands for.

/// One number of a placement. The first three of each run are X, Y and Z.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Slot(pub usize);

impl Slot {
    pub const POSITION: usize = 0;
    /// X, Y, Z and W.
    pub const QUATERNION: usize = 3;
    /// Degrees about X, Y and Z, or a quaternion's first three parts if there is a W.
    pub const ROTATION: usize = 7;
    /// Pitch, yaw and roll, in degrees.
    pub const ROTATOR: usize = 10;
    pub const SCALE: usize = 13;
    pub const UNIFORM_SCALE: usize = 16;
    pub const COUNT: usize = 17;
}

/// Numbers that belong together, in one cell or under one prefix.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Group {
    Transform,
    Position,
    Rotation,
    Quaternion,
    Scale,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Text {
    Mesh,
    Kind,
    Level,
    Host,
    Ignore,
    Group,
    Axes,
}

impl Text {
    pub const COUNT: usize = 7;
    /// Those that speak for the whole table, with the names that they are written under.
    pub const LINKS: [(Self, &str); 5] = [
        (Self::Level, "Level File"),
        (Self::Host, "Host Node"),
        (Self::Ignore, "Ignore Nodes"),
        (Self::Group, "Group Nodes"),
        (Self::Axes, "Table Axes"),
    ];
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Field {
    /// With its rank among the names for the same thing; the lowest wins.
    Text(Text, usize),
    Number(Slot),
    Group(Group),
    /// A row's own name or number, which nothing needs.
    Label,
}

const TEXTS: [(Text, &str); Text::COUNT] = [
    (
        Text::Mesh,
        "mesh staticmesh meshname meshpath unrealinstance asset assetpath instance model species plant prefab",
    ),
    (Text::Kind, "resource resourcekind resourcetype kind"),
    (Text::Level, "levelfile"),
    (Text::Host, "hostnode"),
    (Text::Ignore, "ignorenodes"),
    (Text::Group, "groupnodes"),
    (Text::Axes, "tableaxes"),
];
const LABELS: [&str; 9] = ["", "name", "rowname", "id", "index", "row", "number", "ptnum", "unnamed0"];
/// A longer name comes before any that it starts with.
const GROUPS: [(Group, &[&str]); 5] = [
    (Group::Transform, &["transform"]),
    (Group::Position, &["translation", "translate", "location", "position", "loc", "pos", "p", "t"]),
    (Group::Rotation, &["rotation", "rotator", "rotate", "rot", "r", "eulerangles", "euler"]),
    (Group::Quaternion, &["quaternion", "orientation", "orient", "quat", "q"]),
    (Group::Scale, &["scale3d", "scale", "s"]),
];

/// A name in lower case, without spaces or punctuation: `Scale X`, `scale.x` and `SCALE_X` are one.
pub(super) fn simplify(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// The names of columns that are long enough for a misspelling to be recognised.
pub(super) fn known_names() -> impl Iterator<Item = String> {
    let groups = GROUPS.iter().flat_map(|group| group.1).filter(|name| name.len() > 3);
    let groups = groups.flat_map(|name| ["", "x", "y", "z"].map(|axis| format!("{name}{axis}")));
    groups.chain(["pitch", "yaw", "roll", "pscale", "rotx", "roty", "rotz", "resource", "kind"].map(String::from))
}

impl Field {
    /// The meaning of a column with a [simplified](simplify) name.
    pub fn named(name: &str) -> Option<Self> {
        let text =
            |&(text, names): &(Text, &str)| Some(Self::Text(text, names.split(' ').position(|known| known == name)?));
        let alone = match name {
            "pscale" | "uniformscale" => Some(Self::Number(Slot(Slot::UNIFORM_SCALE))),
            "x" | "y" | "z" => Group::Position.member(name),
            "pitch" | "yaw" | "roll" => Group::Rotation.member(name),
            // Too short to be trusted without an axis: `R` and `S` may be anything.
            "r" | "s" | "t" | "q" => return None,
            _ => LABELS.contains(&name).then_some(Self::Label),
        };
        // Unreal's components and Unity's transforms say that theirs are relative to the parent, which is the host.
        let bare = ["relative", "local"].iter().find_map(|prefix| name.strip_prefix(prefix)).unwrap_or(name);
        alone.or_else(|| TEXTS.iter().find_map(text)).or_else(|| Self::grouped(bare, |group| group))
    }

    /// The name of a group, alone or followed by that of one of its members.
    fn grouped(name: &str, adjust: fn(Group) -> Group) -> Option<Self> {
        let mut prefixes =
            GROUPS.iter().flat_map(|&(group, names)| names.iter().map(move |prefix| (adjust(group), prefix)));
        prefixes.find_map(|(group, prefix)| match name.strip_prefix(prefix)? {
            "" => Some(Self::Group(group)),
            rest => group.member(rest),
        })
    }
}

impl Group {
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    /// The meaning of a [simplified](simplify) key within this group.
    pub fn member(self, key: &str) -> Option<Field> {
        let axis = [["x", "0"], ["y", "1"], ["z", "2"], ["w", "3"]].iter().position(|names| names.contains(&key));
        let slot = match (self, axis) {
            (Self::Transform, _) if key.starts_with("transform") => return None,
            // The rotation of one of Unreal's transforms is a quaternion even when its W is left out.
            (Self::Transform, _) => {
                return Field::grouped(key, |g| if g == Self::Rotation { Self::Quaternion } else { g });
            }
            (Self::Position, Some(axis @ 0..3)) => Slot::POSITION + axis,
            (Self::Scale, Some(axis @ 0..3)) => Slot::SCALE + axis,
            (Self::Rotation, Some(axis @ 0..3)) => Slot::ROTATION + axis,
            (Self::Rotation | Self::Quaternion, Some(axis)) => Slot::QUATERNION + axis,
            (Self::Rotation | Self::Quaternion, None) => {
                Slot::ROTATOR + ["pitch", "yaw", "roll"].iter().position(|n| *n == key)?
            }
            _ => return None,
        };
        Some(Field::Number(Slot(slot)))
    }
}
