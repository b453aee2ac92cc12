// The fragment stages that every surface shares: shadows, cut-outs and cross-fades.

// Set where a colour's alpha says which pixels one of two levels of detail keeps; see `fade` in pose.wgsl.
override CROSS_FADE: bool = false;
// Set where the pipeline turns alpha into coverage.
override MULTISAMPLED: bool = false;

@group(0) @binding(1) var shadow_map: texture_depth_2d_array;
@group(0) @binding(2) var shadow_sampler: sampler_comparison;

// Alpha is remapped on upload so that the material's cut-off lies at one half.
@group(2) @binding(0) var cut_out_texture: texture_2d<f32>;
@group(2) @binding(1) var cut_out_sampler: sampler;

fn shadow_tap(at: vec3f, cascade: u32, x: f32, y: f32) -> f32 {
    return textureSampleCompareLevel(shadow_map, shadow_sampler, at.xy + vec2f(x, y) * view.shadow_texel, cascade, at.z);
}

fn shaded(lit: Lit) -> vec3f {
    if SHADOW_TAPS == 0u {
        return lit.color.rgb;
    }
    var at = lit.shadow_and_v.xyz;
    var edge = max(abs(at.x - 0.5), abs(at.y - 0.5));
    var open = 0.0;
    if SHADOW_TAPS == 1u {
        open = shadow_tap(at, 0u, 0.0, 0.0);
    } else {
        let cascade = cascade_of(at);
        let found = in_cascade(at, cascade);
        at = found.xyz;
        edge = select(0.0, found.w, cascade + 1u == view.cascade_count);
        open = 0.25 * (shadow_tap(at, cascade, -0.3, 0.9) + shadow_tap(at, cascade, 0.9, 0.3)
            + shadow_tap(at, cascade, 0.3, -0.9) + shadow_tap(at, cascade, -0.9, -0.3));
    }
    // Shadows fade out towards the last map's edge.
    return lit.color.rgb + lit.sun_and_u.rgb * max(open, saturate(edge * 16.0 - 7.0));
}

// Whether the other level of detail draws this pixel.
fn faded(lit: Lit) -> bool {
    return CROSS_FADE && (dither(lit.clip.xy) * 0.98 < abs(lit.color.a)) != (lit.color.a > 0.0);
}

@fragment
fn plain(lit: Lit) -> @location(0) vec4f {
    return vec4f(shaded(lit), lit.color.a);
}

// Apart from `plain`, since a stage that can discard may lose its early depth test.
@fragment
fn fading(lit: Lit) -> @location(0) vec4f {
    if faded(lit) {
        discard;
    }
    return vec4f(shaded(lit), 1.0);
}

fn cut_out_texel(lit: Lit) -> vec4f {
    return textureSample(cut_out_texture, cut_out_sampler, vec2f(lit.sun_and_u.w, lit.shadow_and_v.w));
}

@fragment
fn cut_out(lit: Lit) -> @location(0) vec4f {
    let texel = cut_out_texel(lit);
    var coverage = step(0.5, texel.a);
    if MULTISAMPLED {
        // An edge one pixel wide, however large the texels are.
        coverage = saturate((texel.a - 0.5) / max(fwidth(texel.a), 1e-4) + 0.5);
    }
    if coverage == 0.0 || faded(lit) {
        discard;
    }
    return vec4f(encode(shaded(lit) * texel.rgb + lit.fog), coverage * select(lit.color.a, 1.0, CROSS_FADE));
}

@fragment
fn cut_out_depth(lit: Lit) {
    if cut_out_texel(lit).a < 0.5 {
        discard;
    }
}
