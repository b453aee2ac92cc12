//! Every entry point is valid without optional capabilities, and translates for DirectX 12 and Metal.

use naga::back::{PipelineConstants, hlsl, msl, pipeline_constants::process_overrides};
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};

fn validate(name: &str, source: &str) -> (naga::Module, ModuleInfo) {
    let module = naga::front::wgsl::parse_str(source);
    let module = module.unwrap_or_else(|error| panic!("{}", error.emit_to_string_with_path(source, name)));
    let info = Validator::new(ValidationFlags::all(), Capabilities::empty()).validate(&module);
    let info = info.unwrap_or_else(|error| panic!("{}", error.emit_to_string_with_path(source, name)));
    (module, info)
}

/// Calls `translate` for each entry point, with the overrides off and then on, and checks that the text that it
/// returns holds that entry point.
fn each_variant(translate: impl Fn(&naga::Module, &ModuleInfo) -> Result<String, String>) {
    for (name, source) in hemiola_shaders::modules() {
        let (module, info) = validate(name, source);
        assert!(!module.entry_points.is_empty(), "{name}");
        for (entry, value) in module.entry_points.iter().flat_map(|entry| [(entry, 0.0), (entry, 3.0)]) {
            let overrides = module.overrides.iter().filter_map(|(_, item)| item.name.clone());
            let constants: PipelineConstants = overrides.map(|name| (name, value)).collect();
            let (module, info) =
                process_overrides(&module, &info, Some((entry.stage, &entry.name)), &constants).unwrap();
            let text = translate(&module, &info).unwrap_or_else(|error| panic!("{name}, {}: {error}", entry.name));
            assert!(text.contains(&format!(" {}", entry.name)), "{name} lost {}", entry.name);
        }
    }
}

#[test]
fn every_file_is_part_of_a_module() {
    let paths = std::fs::read_dir(env!("CARGO_MANIFEST_DIR")).unwrap().map(|entry| entry.unwrap().path());
    let files: Vec<_> = paths.filter(|path| path.extension().is_some_and(|extension| extension == "wgsl")).collect();
    assert!(files.len() >= hemiola_shaders::modules().count());
    for path in files {
        let text = std::fs::read_to_string(&path).unwrap();
        assert!(hemiola_shaders::modules().any(|(_, source)| source.contains(&text)), "{}", path.display());
    }
}

#[test]
fn every_entry_point_translates_to_hlsl() {
    each_variant(|module, info| {
        let (mut text, options, pipeline) = (String::new(), hlsl::Options::default(), Default::default());
        let written = hlsl::Writer::new(&mut text, &options, &pipeline).write(module, info, None);
        for entry in written.map_err(|error| error.to_string())?.entry_point_names {
            entry.map_err(|error| error.to_string())?;
        }
        Ok(text)
    });
}

#[test]
fn every_entry_point_translates_to_msl() {
    each_variant(|module, info| {
        let options = msl::Options { lang_version: (2, 1), ..Default::default() };
        let written = msl::write_string(module, info, &options, &Default::default());
        let (text, translation) = written.map_err(|error| error.to_string())?;
        for entry in translation.entry_point_names {
            entry.map_err(|error| error.to_string())?;
        }
        Ok(text)
    });
}

#[test]
fn every_sine_and_cosine_is_of_a_wrapped_angle() {
    for (name, source) in hemiola_shaders::modules() {
        let calls = source.lines().filter(|line| line.replace("asin(", "").contains("sin(") || line.contains("cos("));
        let others: Vec<_> = calls.filter(|line| line.trim() != "return vec2f(sin(angle), cos(angle));").collect();
        assert!(others.is_empty(), "{name} must use `circle` in {others:?}");
    }
}
