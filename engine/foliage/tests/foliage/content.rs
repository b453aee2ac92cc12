//! Building presets, and their files.

use std::sync::Arc;

use glam::{Mat4, Vec3};
use hemiola_foliage::*;

use crate::fixtures::*;

fn rich_preset() -> Preset {
    let mut leaves = sapling();
    leaves.parts[0].material.texture = Some(Arc::new(Texture { width: 2, height: 1, rgba: (0..8).collect() }));
    leaves.parts[0].material.alpha_cutoff = 0.5;
    let mut tree = sapling();
    tree.append(&leaves, Mat4::from_translation(Vec3::Y));
    let mut builder = layout("rich", &[("wood", 9), ("fiber", 3)]);
    let tree = builder.host(hinged_host()).species(tree);
    builder.plant(tree, WOOD, Transform { scale: Vec3::new(-1.0, 2.0, 1.0), ..Transform::at(Vec3::X * 21.0) });
    builder.build().unwrap()
}

#[test]
fn any_run_of_numbers_thins_the_host_evenly() {
    let preset = grove(1600, 0);
    assert!(preset.plants().iter().map(|plant| plant.number).eq(0..1600));
    for run in [0..160, 0..800, 700..1020] {
        let mut counts = [0_usize; 16];
        for plant in &preset.plants()[run.clone()] {
            let root = plant.transform.translation.as_uvec3() / 10;
            counts[(root.z * 4 + root.x) as usize] += 1;
        }
        assert!(counts.iter().all(|count| count.abs_diff(run.len() / 16) <= 3), "{run:?}: {counts:?}");
    }
}

#[test]
fn the_search_tree_finds_the_nearest_of_many_triangles() {
    let mut random = fastrand::Rng::with_seed(3);
    let mut point = || Vec3::new(random.f32(), random.f32(), random.f32());
    let (mut all, mut singles) = (Mesh::new("all"), Vec::new());
    for _ in 0..150 {
        let (mut single, corner) = (Mesh::new("one"), point() * 10.0);
        single.push_triangle([corner, corner + point(), corner + point()], [1.0; 4]);
        all.append(&single, Mat4::IDENTITY);
        singles.push(Host::new(single, Skeleton::rigid(), Vec::new()).unwrap());
    }
    let all = Host::new(all, Skeleton::rigid(), Vec::new()).unwrap();
    for probe in (0..100).map(|_| point() * 12.0) {
        let distance = |host: &Host| host.nearest(probe).point.distance(probe);
        assert_eq!(distance(&all), singles.iter().map(distance).fold(f32::MAX, f32::min));
        assert!(all.mesh().positions.iter().all(|corner| corner.distance(probe) >= distance(&all) - 1e-5));
    }
}

#[test]
fn a_mirrored_copy_of_a_mesh_keeps_its_front_outward() {
    let mut mirrored = Mesh::new("mirrored");
    mirrored.append(&sapling(), Mat4::from_scale(Vec3::new(-2.0, 1.0, 1.0)));
    let [a, b, c] = mirrored.triangles().next().unwrap().map(|vertex| mirrored.positions[vertex]);
    assert!((b - a).cross(c - a).normalize().abs_diff_eq(mirrored.normals[0], 1e-5));
}

#[test]
fn unsound_content_is_refused_by_name() {
    let refusal = |spoil: &dyn Fn(&mut PresetBuilder)| {
        let mut builder = layout("grove", &[("wood", 3)]);
        spoil(&mut builder);
        builder.build().unwrap_err().to_string()
    };
    assert_eq!(
        refusal(&|b| _ = b.plant(SpeciesId(0), WOOD, Transform::at(Vec3::NAN))),
        "plant 3: its transform holds NaN or infinity"
    );
    assert!(refusal(&|b| _ = b.plant(SpeciesId(1), WOOD, Transform::IDENTITY)).starts_with("plant 3: its species"));
    assert!(refusal(&|b| _ = b.kind("wood", 1.0, 1.0)).starts_with("kind \"wood\": there are two"));
    assert!(refusal(&|b| _ = b.kind("moss", 0.0, 1.0)).starts_with("kind \"moss\": its rate is 0"));
    assert!(refusal(&|b| _ = b.kind("moss", 1.0, 1e9)).ends_with("the limit is 18 hours"));
    let mut torn = sapling();
    torn.indices = vec![0, 1, 9];
    assert!(refusal(&|b| _ = b.species(torn.clone())).contains("index 9 is past"));
    let many_kinds = refusal(&|b| (0..300).for_each(|n| _ = b.kind(n.to_string(), 1.0, 1.0)));
    assert_eq!(many_kinds, "301 resource kinds is more than the limit of 64");
}

#[test]
fn a_preset_file_holds_everything_and_repeats_exactly() {
    let (preset, bytes) = (rich_preset(), rich_preset().to_bytes());
    let loaded = Preset::from_bytes("rich", &bytes).unwrap();
    assert_eq!(
        (loaded.plants(), loaded.species(), loaded.kinds()),
        (preset.plants(), preset.species(), preset.kinds())
    );
    let (old, new) = (preset.host().unwrap(), loaded.host().unwrap());
    assert_eq!((new.mesh(), new.skeleton(), new.clips()), (old.mesh(), old.skeleton(), old.clips()));
    assert_eq!(loaded.to_bytes(), bytes);
    assert_eq!(loaded.to_builder().build().unwrap().to_bytes(), bytes);
}

#[test]
fn a_stored_preset_keeps_its_levels_of_detail_and_its_rigid_meshes() {
    let (mut tree, mut rock, mut far) = (sapling(), sapling(), rich_preset().species().last().unwrap().clone());
    far.parts[1].material.sampler.wrap = [Wrap::Clamp, Wrap::Mirror];
    (tree.levels, rock.rigid) = (vec![sapling(), far], true);
    let mut builder = layout("levels", &[("wood", 1)]);
    for mesh in [tree, rock] {
        let mesh = builder.species(mesh);
        builder.plant(mesh, WOOD, Transform::IDENTITY);
    }
    let preset = builder.build().unwrap();
    for bytes in [&preset.to_bytes()[..], include_bytes!("stored/version-3.preset")] {
        assert_eq!((bytes[8], Preset::from_bytes("levels", bytes).unwrap().species()), (3, preset.species()));
    }
}

#[test]
fn a_spoilt_preset_file_says_what_happened_to_it() {
    let bytes = rich_preset().to_bytes();
    let open = |change: &dyn Fn(&mut Vec<u8>)| {
        let mut bytes = bytes.clone();
        change(&mut bytes);
        Preset::from_bytes("rich", &bytes).unwrap_err()
    };
    assert_eq!(open(&|bytes| bytes[8] = 4), FormatError::NewerVersion { found: 4, supported: 3 });
    assert_eq!(open(&|bytes| bytes[0] = b'{'), FormatError::WrongFormat("preset"));
    assert!(matches!(open(&|bytes| bytes[900] ^= 1), FormatError::Damaged(_)));
    assert!(
        (0..bytes.len())
            .all(|length| matches!(Preset::from_bytes("rich", &bytes[..length]), Err(FormatError::Truncated { .. })))
    );
}

#[test]
fn a_fuzzed_preset_file_is_refused_or_usable() {
    let (bytes, mut random, mut opened) = (rich_preset().to_bytes(), fastrand::Rng::with_seed(5), 0);
    for _ in 0..4000 {
        let Ok(preset) = Preset::from_bytes("rich", &reseal(&bytes, &mutate(&bytes[28..], &mut random))) else {
            continue;
        };
        opened += 1;
        let (mut garden, mut joints) = (Garden::new(preset.into()), [Mat4::IDENTITY; MAX_JOINTS]);
        (0..4).for_each(|step| play(&mut garden, &mut random, Time(step * 500)));
        if let Some(host) = garden.preset().host() {
            host.clips().iter().for_each(|clip| host.skeleton().pose(clip, 0.5, &mut joints));
        }
        garden.raycast(&joints, Ray { origin: Vec3::Y * 0.1, direction: Vec3::X, length: 50.0 }, Time(2000));
    }
    assert!((500..3900).contains(&opened), "{opened} opened");
}
