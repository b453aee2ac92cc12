//! Recipes for grounds, with their pictures and models.

use glam::{Vec2, Vec3, vec2};
use hemiola_foliage::{HostId, KindId, Mesh, Time};
use hemiola_import::{ImportedGround, load_ground};
use png::{BitDepth, ColorType};
use serde_json::json;

use crate::fixtures::*;

const TERRAIN: &str = "height_map = \"heights.png\"\nsize = 64\nheight_range = [10, 61]\n";
const OAK: &str = "[plant.oak]\nmodel = \"oak.glb\"\nper_square_metre = 0.5\n";

fn png([width, height]: [u32; 2], color: ColorType, depth: BitDepth, data: &[u8]) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, width, height);
    encoder.set_color(color);
    encoder.set_depth(depth);
    encoder.write_header().unwrap().write_image_data(data).unwrap();
    file
}

/// 33 by 17 bytes that rise to the right, and a little downwards.
fn slope() -> impl Iterator<Item = u8> {
    (0..17).flat_map(|row| (0..33).map(move |column| 7 * column + row))
}

/// The same with a ripple in the low byte, as real heights have.
fn fine_slope(side: u32, rows: u32) -> impl Iterator<Item = u16> {
    (0..side * rows).map(move |index| (index % side * 1500 + index / side * 100 + index * index % 251) as u16)
}

fn folder() -> Folder {
    let (folder, mut oak) = (Folder::new(), Gltf::new());
    let mesh = oak.tree();
    oak.node(json!({"mesh": mesh}));
    folder.write("oak.glb", oak.binary());
    folder.write("heights.png", png([33, 17], ColorType::Grayscale, BitDepth::Eight, &slope().collect::<Vec<_>>()));
    folder
}

fn open(folder: &Folder, recipe: &str) -> Result<ImportedGround, String> {
    load_ground(folder.write("wood.toml", recipe), HostId(0)).map_err(|error| error.to_string())
}

fn with_heights(name: &str, bytes: impl AsRef<[u8]>, keys: &str) -> Result<ImportedGround, String> {
    let folder = folder();
    folder.write(name, bytes);
    open(&folder, &format!("{}{keys}\n{OAK}", TERRAIN.replace("heights.png", name)))
}

fn roots(imported: &ImportedGround) -> Vec<Vec3> {
    let tiles = imported.ground.gardens();
    let plants = imported.ground.plants_near(&tiles, KindId(0), Vec2::ZERO, 1000.0, Time(0));
    plants.map(|(_, found)| found.plant.transform.translation).collect()
}

#[track_caller]
fn assert_refused(outcome: Result<impl Sized, String>, cause: &str) {
    let error = outcome.err().unwrap_or_else(|| panic!("no error says {cause}"));
    assert!(error.contains(cause) && !error.contains('\n'), "{error}");
}

#[test]
fn every_form_of_a_height_map_gives_the_same_ground() {
    let wide: Vec<u8> = slope().flat_map(|byte| [byte; 2]).collect();
    let rgba: Vec<u8> = slope().flat_map(|byte| [byte, byte, byte, 255]).collect();
    let upside_down: Vec<u8> = wide.chunks(66).rev().flatten().copied().collect();
    let plain = open(&folder(), &format!("{TERRAIN}{OAK}")).unwrap();
    assert_eq!(plain.ground.corners(), [vec2(-32.0, -16.0), vec2(32.0, 16.0)]);
    let corners = [vec2(-32.0, -16.0), vec2(32.0, -16.0), vec2(-32.0, 16.0)].map(|at| plain.ground.height(at));
    assert!(Vec3::from(corners).abs_diff_eq(Vec3::new(10.0, 54.8, 13.2), 0.002), "{corners:?}");
    for (name, bytes, keys) in [
        ("a.png", png([33, 17], ColorType::Grayscale, BitDepth::Sixteen, &wide), ""),
        ("a.PNG", png([33, 17], ColorType::Rgba, BitDepth::Eight, &rgba), ""),
        ("a.r16", wide.clone(), "samples = [33, 17]"),
        ("a.RAW", upside_down, "samples = [33, 17]\nflip_rows = true"),
    ] {
        assert_eq!(with_heights(name, bytes, keys).unwrap().plan, plain.plan, "{name}");
    }
}

#[test]
fn all_sixteen_bits_count_in_either_byte_order() {
    let bytes = |order: fn(u16) -> [u8; 2]| fine_slope(33, 33).flat_map(order).collect::<Vec<_>>();
    for (name, bytes, keys) in [
        ("a.png", png([33, 33], ColorType::Grayscale, BitDepth::Sixteen, &bytes(u16::to_be_bytes)), ""),
        ("a.raw", bytes(u16::to_le_bytes), ""),
        ("a.raw", bytes(u16::to_be_bytes), "byte_order = \"Big\""),
    ] {
        assert!(with_heights(name, bytes, keys).unwrap().plan.heights.values.into_iter().eq(fine_slope(33, 33)));
    }
}

#[test]
fn a_height_map_that_could_be_misread_is_refused_with_the_cause() {
    let raw = |side, rows| fine_slope(side, rows).flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    let tiny = |color, data: &[u8]| png([2, 2], color, BitDepth::Eight, &data.repeat(4));
    for (name, bytes, keys, cause) in [
        ("a.raw", raw(33, 17), "", "give samples = [width, height]"),
        ("a.raw", raw(33, 17), "samples = 33", "1122 bytes are not 33 by 33"),
        ("a.raw", raw(33, 17), "samples = [17, 33]", "say samples = [33, 17]"),
        ("a.raw", fine_slope(33, 33).flat_map(u16::to_be_bytes).collect(), "", "byte_order = \"big\""),
        ("a.raw", vec![1, 2], "", "from 2 to 8192"),
        ("a.png", tiny(ColorType::Rgb, &[1, 2, 3]), "", "it has colours"),
        ("a.png", tiny(ColorType::GrayscaleAlpha, &[9, 0]), "", "transparent"),
        ("a.png", tiny(ColorType::Grayscale, &[9])[..40].to_vec(), "", "line 1: height_map: "),
        ("a.png", png([8193, 2], ColorType::Grayscale, BitDepth::Eight, &[0; 16_386]), "", "from 2 to 8192"),
        ("a.tif", b"II*\0....".to_vec(), "", "neither a PNG nor"),
    ] {
        assert_refused(with_heights(name, bytes, keys), cause);
    }
    let folder = folder();
    folder.write("a.raw", raw(16, 64));
    assert_refused(
        open(&folder, &format!("height_map = 'a.raw'\nsize = [30, 126]\nheight_range = 9\n{OAK}")),
        "not square",
    );
}

#[test]
fn a_density_map_of_any_resolution_lies_the_way_the_heights_do() {
    let folder = folder();
    for side in [8, 500] {
        let pixel = |index: u32| [if index % side < side / 2 && index / side < side / 2 { 255 } else { 0 }, 9, 9];
        let pixels: Vec<u8> = (0..side * side).flat_map(pixel).collect();
        folder.write("splat.png", png([side; 2], ColorType::Rgb, BitDepth::Eight, &pixels));
        let recipe = format!("{TERRAIN}{OAK}density_map = \"splat.png\"\n");
        assert_refused(open(&folder, &recipe), "it has colours; make it plain grey, or set `channel`");
        let (roots, blur) = (roots(&open(&folder, &(recipe + "channel = \"red\"")).unwrap()), 64.0 / side as f32);
        assert!(
            (230..280).contains(&roots.len()) && roots.iter().all(|root| root.x.max(root.z) < blur),
            "{}",
            roots.len()
        );
    }
}

#[test]
fn a_plant_keeps_to_its_keys_and_says_why_if_it_grows_nowhere() {
    let folder = folder();
    let imported =
        open(&folder, &format!("{TERRAIN}{OAK}height = [20, 40]\nslope = [10, 60]\nscale = 2\nlean = true")).unwrap();
    let (roots, (scatter, cover)) = (roots(&imported), &imported.plan.kinds[0]);
    assert!(roots.len() > 300 && roots.iter().all(|root| (20.0..=40.0).contains(&root.y)));
    assert_eq!((scatter.scale, cover.lean, &imported.warnings[..]), ([2.0; 2], 1.0, &[][..]));
    for (key, cause) in
        [("height = [0, 5]", "the ground lies from 10 to 58 m"), ("slope = [0, 30]", "too little ground")]
    {
        let warnings = open(&folder, &format!("{TERRAIN}{OAK}{key}")).unwrap().warnings;
        assert!(warnings.len() == 1 && warnings[0].starts_with(&format!("no \"oak\" grows: {cause}")), "{warnings:?}");
    }
}

#[test]
fn a_mistake_in_a_recipe_is_named_with_its_line() {
    let folder = folder();
    for (from, to, cause) in [
        ("size = 64\n", "", "size is missing"),
        ("height_range = [10, 61]\n", "", "height_range is missing"),
        ("size = 64", "size = \"64\"", "line 2: size: it takes numbers from 1 to 16384"),
        ("size = 64", "format = 2\nshape = 1", "it has format 2"),
        ("[10, 61]", "[61, 10]", "line 3: height_range: "),
        ("[plant.oak]", "[[plant]]", "as in [plant.oak]"),
        ("per_square_metre", "per_square_meter", "line 6: plant.oak.per_square_meter: there is no such key"),
        ("0.5", "0,5", "line 6: "),
        ("0.5", "nan", "line 6: "),
        ("0.5", "0.5\nscale = [0,8, 1,3]", "line 7: plant.oak.scale: "),
        ("0.5", "0.5\nscale = 100", "say scale = 0.01"),
        ("0.5", "0.5\nsize = 9", "line 7: plant.oak.size: there is no such key"),
        ("0.5", "0.5\nchannel = 'red'", "no density_map"),
        ("oak.glb", "trees\\new.glb", "with / between folders"),
        ("oak.glb", "art\\oak.glb", "write paths with /"),
        ("oak.glb", "elm.glb", "elm.glb: it cannot be read"),
        ("oak.glb", "heights.png", "export it as glTF"),
        (OAK, "", "it has no plants"),
    ] {
        assert_refused(open(&folder, &format!("{TERRAIN}{OAK}").replace(from, to)), cause);
    }
    let error = load_ground(folder.path("heights.png"), HostId(0)).unwrap_err();
    assert!(error.to_string().contains("it is not a recipe"), "{error}");
}

#[test]
fn objects_side_by_side_are_varieties_and_those_that_share_a_spot_or_hang_are_one_plant() {
    let varieties = |places: &[([f32; 3], f32)]| {
        let (folder, mut model) = (folder(), Gltf::new());
        let mesh = model.mesh("blade", &BLADE);
        for (place, scale) in places {
            model.node(json!({"mesh": mesh, "translation": place, "scale": [scale, scale, scale]}));
        }
        folder.write("oak.glb", model.binary());
        let meshes = open(&folder, &format!("{TERRAIN}{OAK}"))?.plan.kinds.remove(0).0.meshes;
        assert!(meshes.iter().all(|mesh| mesh.positions[2].x.abs() < 1e-5), "each is rooted at its own origin");
        Ok::<_, String>(
            meshes.iter().map(|mesh: &Mesh| (mesh.triangles().len(), mesh.bounds().max.y)).collect::<Vec<_>>(),
        )
    };
    assert_eq!(varieties(&[([7.0, 0.0, 3.0], 1.0)]).unwrap(), [(1, 1.0)]);
    let row = [([0.0; 3], 1.0), ([5.0, 0.0, 0.0], 2.0), ([9.0, 0.0, 0.0], 1.0)];
    assert_eq!(varieties(&row).unwrap(), [(1, 1.0), (1, 2.0)]);
    assert_eq!(varieties(&[([0.0; 3], 1.0), ([0.0; 3], 2.0), ([0.5, 2.0, 0.0], 1.0)]).unwrap(), [(3, 3.0)]);
    assert_refused(varieties(&[([0.0, 4.0, 0.0], 1.0)]), "it floats 4.00 m above the ground");
    assert_refused(varieties(&[([0.0, -4.0, 0.0], 1.0)]), "below the ground");
}

#[test]
fn levels_of_detail_stay_with_their_variety_and_a_rock_is_rigid() {
    let (folder, mut model) = (folder(), Gltf::new());
    let (fine, coarse) = (model.mesh("", &[BLADE, BLADE].concat()), model.mesh("", &BLADE));
    for (name, mesh, x) in [("Oak_LOD1", coarse, 3), ("Oak", fine, 0), ("Rock_LOD0", fine, 9), ("Rock_LOD1", coarse, 9)]
    {
        model.node(json!({"name": name, "mesh": mesh, "translation": [x, 0, 0], "scale": [1, 1 + x / 9, 1]}));
    }
    folder.write("oak.glb", model.binary());
    let meshes = open(&folder, &format!("{TERRAIN}{OAK}")).unwrap().plan.kinds.remove(0).0.meshes;
    let shape = |mesh: &Mesh| (mesh.triangles().len(), mesh.levels[0].positions[2], mesh.rigid);
    assert!(meshes.iter().map(shape).eq([(2, Vec3::Y, false), (2, Vec3::Y * 2.0, true)]), "{meshes:?}");
}

#[test]
#[ignore = "needs HEMIOLA_TEST_DATA"]
fn a_painted_terrain_keeps_its_paths_bare() {
    let data = std::env::var("HEMIOLA_TEST_DATA").unwrap();
    let recipe = format!(
        "height_map = '{data}/terrain/heights.png'\nsize = 256\nheight_range = 20\n[plant.tree]\n\
         model = '{data}/gltf/leaf_cards.glb'\nper_square_metre = 0.05\ndensity_map = '{data}/terrain/density.png'"
    );
    let imported = open(&Folder::new(), &recipe).unwrap();
    let (roots, (scatter, cover)) = (roots(&imported), &imported.plan.kinds[0]);
    let map = &cover.map.as_ref().unwrap().values;
    let due = 0.05 * map.iter().map(|&value| f32::from(value) / 255.0).sum::<f32>();
    assert!((roots.len() as f32 / due - 1.0).abs() < 0.05, "{} of {due}", roots.len());
    assert!(roots.iter().all(|root| root.x.abs().max(root.z.abs()) > 8.0), "the paths cross in the middle");
    assert!(scatter.meshes.iter().all(|mesh| mesh.triangles().len() == 1296));
}
