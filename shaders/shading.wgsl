// The fragment stages that every surface shares: cut-outs and fades.

// Set where a colour's alpha says which pixels a fading plant keeps; see `fade` in pose.wgsl.
override CROSS_FADE: bool = false;
// Set where the pipeline turns alpha into coverage.
override MULTISAMPLED: bool = false;

// Alpha is remapped on upload so that the material's cut-off lies at one half.
@group(2) @binding(0) var cut_out_texture: texture_2d<f32>;
@group(2) @binding(1) var cut_out_sampler: sampler;

fn shaded(lit: Lit) -> vec3f {
    if !PIXEL_SHADOWS {
        return lit.color.rgb;
    }
    return lit.color.rgb + lit.sun_and_u.rgb * pixel_shadow(lit.shadow_and_v.xyz);
}

// Whether a fading plant leaves this pixel out.
fn faded(pixel: vec4f, fade: f32) -> bool {
    return CROSS_FADE && (dither(pixel.xy) * 0.98 < abs(fade)) != (fade > 0.0);
}

@fragment
fn plain(lit: Lit) -> @location(0) vec4f {
    return vec4f(shaded(lit), lit.color.a);
}

// Apart from `plain`, since a stage that can discard may lose its early depth test.
@fragment
fn fading(lit: Lit) -> @location(0) vec4f {
    if faded(lit.clip, lit.color.a) {
        discard;
    }
    return vec4f(shaded(lit), 1.0);
}

@fragment
fn fading_depth(lit: Lit) {
    if faded(lit.clip, lit.color.a) {
        discard;
    }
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
    if coverage == 0.0 || faded(lit.clip, lit.color.a) {
        discard;
    }
    return vec4f(encode(shaded(lit) * texel.rgb + lit.fog), coverage * select(lit.color.a, 1.0, CROSS_FADE));
}

@fragment
fn cut_out_depth(lit: Lit) {
    if cut_out_texel(lit).a < 0.5 || faded(lit.clip, lit.color.a) {
        discard;
    }
}
