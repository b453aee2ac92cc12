//! Levels made in code, and a scratch folder to load them from.

use std::path::PathBuf;

use base64::Engine;
use glam::{Mat4, Quat, Vec3};
use hemiola_foliage::{Plant, Preset};
use hemiola_import::{ImportError, Imported, Options, load};
use serde_json::{Value, json};

pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        std::fs::write(self.path(name), bytes).unwrap();
        self.path(name)
    }
}

pub fn options(set: impl FnOnce(&mut Options)) -> Options {
    let mut options = Options::default();
    set(&mut options);
    options
}

pub fn open(name: &str, bytes: impl AsRef<[u8]>, options: &Options) -> Result<Imported, ImportError> {
    load(Folder::new().write(name, bytes), options)
}

pub fn counts(preset: &Preset) -> Vec<(&str, u32)> {
    preset.kinds().iter().map(|kind| (&kind.name[..], kind.count)).collect()
}

pub fn mesh_name<'a>(preset: &'a Preset, plant: &Plant) -> &'a str {
    &preset.species()[plant.species.0 as usize].name
}

/// Each matrix is that of one plant, and there are no other plants.
#[track_caller]
pub fn assert_placed(preset: &Preset, matrices: &[Mat4]) {
    let placed: Vec<Mat4> = preset.plants().iter().map(|plant| plant.transform.matrix()).collect();
    assert_eq!(placed.len(), matrices.len());
    for matrix in matrices {
        assert!(placed.iter().any(|found| found.abs_diff_eq(*matrix, 1e-3)), "{matrix} is not among {placed:?}");
    }
}

#[track_caller]
pub fn assert_warns(imported: &Imported, text: &str) {
    assert!(imported.warnings.iter().any(|warning| warning.contains(text)), "{:?}", imported.warnings);
}

#[track_caller]
pub fn assert_fails(outcome: Result<Imported, ImportError>, cause: &str) {
    let error = outcome.map(|imported| imported.warnings).expect_err(cause).to_string();
    assert!(error.contains(cause), "{error}");
}

pub fn at(x: f32, y: f32, z: f32) -> Mat4 {
    Mat4::from_translation(Vec3::new(x, y, z))
}

pub const BLADE: [[f32; 3]; 3] = [[-0.1, 0.0, 0.0], [0.1, 0.0, 0.0], [0.0, 1.0, 0.0]];

/// A flat square 10 m wide that faces up.
pub fn slab(height: f32) -> [[f32; 3]; 6] {
    [(-5.0, -5.0), (-5.0, 5.0), (5.0, 5.0), (-5.0, -5.0), (5.0, 5.0), (5.0, -5.0)].map(|(x, z)| [x, height, z])
}

/// A glTF file under construction. With no scenes, every node is in the level.
#[derive(Clone)]
pub struct Gltf {
    pub json: Value,
    pub buffer: Vec<u8>,
}

impl Gltf {
    pub fn new() -> Self {
        Self { json: json!({"asset": {"version": "2.0"}}), buffer: Vec::new() }
    }

    pub fn add(&mut self, list: &str, item: Value) -> usize {
        let list = self.json.as_object_mut().unwrap().entry(list).or_insert(json!([])).as_array_mut().unwrap();
        list.push(item);
        list.len() - 1
    }

    pub fn node(&mut self, node: Value) -> usize {
        self.add("nodes", node)
    }

    pub fn view(&mut self, bytes: &[u8]) -> usize {
        let view = json!({"buffer": 0, "byteOffset": self.buffer.len(), "byteLength": bytes.len()});
        self.buffer.extend(bytes);
        self.buffer.resize(self.buffer.len().next_multiple_of(4), 0);
        self.add("bufferViews", view)
    }

    /// `component` is glTF's number for `T`. Signed integers are normalised.
    pub fn accessor<T: bytemuck::Pod, const N: usize>(&mut self, elements: &[[T; N]], component: u32) -> usize {
        let shape = if N == 16 { "MAT4" } else { ["SCALAR", "VEC2", "VEC3", "VEC4"][N - 1] };
        let view = self.view(bytemuck::cast_slice(elements.as_flattened()));
        let normalized = matches!(component, 5120 | 5122);
        let accessor = json!({
            "bufferView": view, "componentType": component, "normalized": normalized,
            "count": elements.len(), "type": shape,
        });
        self.add("accessors", accessor)
    }

    pub fn floats<const N: usize>(&mut self, elements: &[[f32; N]]) -> usize {
        self.accessor(elements, 5126)
    }

    pub fn mesh(&mut self, name: &str, corners: &[[f32; 3]]) -> usize {
        let positions = self.floats(corners);
        self.add("meshes", json!({"name": name, "primitives": [{"attributes": {"POSITION": positions}}]}))
    }

    /// A trunk in a plain material, and leaves in a textured one that is cut by alpha.
    pub fn tree(&mut self) -> usize {
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, 2, 1);
        encoder.set_color(png::ColorType::Rgba);
        encoder.write_header().unwrap().write_image_data(&[0, 200, 0, 255, 0, 0, 0, 0]).unwrap();
        let view = self.view(&file);
        let image = self.add("images", json!({"bufferView": view, "mimeType": "image/png"}));
        let texture = self.add("textures", json!({"source": image}));
        let bark = self.add("materials", json!({"pbrMetallicRoughness": {"baseColorFactor": [0.5, 0.25, 0, 1]}}));
        let leaf = json!({
            "pbrMetallicRoughness": {"baseColorTexture": {"index": texture}},
            "alphaMode": "MASK", "alphaCutoff": 0.25, "doubleSided": true,
        });
        let leaf = self.add("materials", leaf);
        let (trunk, crown) = (self.floats(&BLADE), self.floats(&BLADE.map(|[x, y, z]| [x * 9.0, y + 1.0, z])));
        let uvs = self.floats(&[[0.0, 1.0], [1.0, 1.0], [0.5, 0.0]]);
        let primitives = json!([
            {"attributes": {"POSITION": trunk}, "material": bark},
            {"attributes": {"POSITION": crown, "TEXCOORD_0": uvs}, "material": leaf},
        ]);
        self.add("meshes", json!({"name": "Tree", "primitives": primitives}))
    }

    /// A slab named `host` whose edge at +X hangs from a joint at the origin. Its clip turns that upright in 1 s.
    pub fn hinged_host(&mut self) {
        let mesh = self.mesh("Slab", &slab(0.0));
        let joints = self.accessor(&slab(0.0).map(|[x, ..]| [u8::from(x > 0.0), 0, 0, 0]), 5121);
        let weights = self.floats(&[[1.0, 0.0, 0.0, 0.0]; 6]);
        let attributes = &mut self.json["meshes"][mesh]["primitives"][0]["attributes"];
        (attributes["JOINTS_0"], attributes["WEIGHTS_0"]) = (json!(joints), json!(weights));
        let hinge = self.node(json!({"name": "hinge"}));
        let root = self.node(json!({"name": "root", "children": [hinge]}));
        let binds = self.floats(&[Mat4::IDENTITY.to_cols_array(); 2]);
        let skin = self.add("skins", json!({"joints": [root, hinge], "inverseBindMatrices": binds}));
        self.node(json!({"name": "host", "mesh": mesh, "skin": skin}));
        let upright = Quat::from_rotation_z(90_f32.to_radians()).to_array();
        let (times, turns) =
            (self.floats(&[[0.0], [1.0], [2.0]]), self.floats(&[[0.0, 0.0, 0.0, 1.0], upright, upright]));
        let animation = json!({
            "name": "Fold",
            "samplers": [{"input": times, "output": turns}],
            "channels": [{"sampler": 0, "target": {"node": hinge, "path": "rotation"}}],
        });
        self.add("animations", animation);
    }

    /// A level that uses most of what the reader knows.
    pub fn rich() -> Self {
        let mut level = Self::new();
        level.hinged_host();
        let (tree, grass) = (level.tree(), level.mesh("Grass", &BLADE));
        level.node(json!({"name": "Oak", "mesh": tree, "translation": [1.1, 0, 2.3], "extras": {"resource": "wood"}}));
        let places = level.floats(&[[0.3, 0.0, 0.7], [-3.3, 0.0, 1.9], [4.1, 0.0, -4.7]]);
        let turns = level.accessor(&[[0_i16, 23170, 0, 23170], [0, 0, 0, 32767], [0, 9000, 0, -30000]], 5122);
        let instancing = json!({"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": places, "ROTATION": turns}}});
        let lawn = level.node(json!({"name": "Lawn", "mesh": grass, "extensions": instancing}));
        level.node(json!({"name": "Mirror", "scale": [-1, 1, 1], "children": [lawn]}));
        let flower = level.node(json!({"mesh": grass, "translation": [0, 1, 0]}));
        level.node(json!({"name": "Reed", "mesh": grass, "children": [flower], "extras": {"group": true}}));
        level
    }

    /// The JSON, with its buffer at `uri`.
    pub fn text_with(&self, uri: Option<&str>) -> String {
        let mut json = self.json.clone();
        if let Some(root) = json.as_object_mut() {
            root.insert("buffers".into(), json!([{"byteLength": self.buffer.len(), "uri": uri}]));
        }
        json.to_string()
    }

    pub fn text(&self) -> String {
        let encoded = base64::engine::general_purpose::STANDARD.encode(&self.buffer);
        self.text_with(Some(&format!("data:application/octet-stream;base64,{encoded}")))
    }

    pub fn binary(&self) -> Vec<u8> {
        let mut json = self.text_with(None).into_bytes();
        json.resize(json.len().next_multiple_of(4), b' ');
        let [version, whole, first, second] =
            [2, 28 + json.len() + self.buffer.len(), json.len(), self.buffer.len()].map(|n| (n as u32).to_le_bytes());
        [b"glTF", &version[..], &whole, &first, b"JSON", &json, &second, b"BIN\0", &self.buffer].concat()
    }

    pub fn open(&self) -> Result<Imported, ImportError> {
        open("level.glb", self.binary(), &Options::default())
    }

    pub fn load_with(&self, options: &Options) -> Imported {
        open("level.glb", self.binary(), options).unwrap()
    }

    pub fn load(&self) -> Imported {
        self.load_with(&Options::default())
    }
}

pub fn export(name: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "tests/import/exports", name].iter().collect()
}

/// How many seeds a test tries. `HEMIOLA_FUZZ_ROUNDS` makes a run longer.
pub fn fuzz_rounds() -> u64 {
    std::env::var("HEMIOLA_FUZZ_ROUNDS").map_or(3000, |rounds| rounds.parse().unwrap())
}
