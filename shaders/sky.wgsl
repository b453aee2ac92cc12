// The dome, the sun, the clouds and the far ridges: one mesh around the eye, behind everything else.

const DOME: u32 = 0u;
const SUN: u32 = 1u;
const CLOUD: u32 = 2u;

fn sky_color(direction: vec3f) -> vec3f {
    let low = 1.0 - saturate(direction.y * 1.5 - 0.03);
    let glow = pow(max(dot(direction, view.to_sun), 0.0), 12.0);
    // The dome's hem meets the plain colour that the target is cleared to.
    let horizon = select(haze(direction), view.horizon_color, direction.y < -0.05);
    return mix(view.zenith_color, horizon, low * low * low) + view.sun_color * (0.3 * glow * (1.0 - low));
}

@vertex
fn sky(
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    // How much the part stands out from the sky behind it, 0 to 1.
    @location(2) presence: f32,
    @location(3) part: u32,
) -> Lit {
    var direction = normalize(position);
    var color = vec3f(0.0);
    if part == SUN {
        let side = normalize(cross(view.to_sun, vec3f(1e-3, 1.0, 0.0)));
        direction = normalize(mat3x3f(side, cross(view.to_sun, side), view.to_sun) * position);
        color = view.sun_color + 0.7;
    } else if part == CLOUD {
        let drift = view.time * 0.004;
        let turn = mat3x3f(cos(drift), 0.0, -sin(drift), 0.0, 1.0, 0.0, sin(drift), 0.0, cos(drift));
        direction = turn * direction;
        let sunlit = saturate(dot(turn * normal, view.to_sun) * 0.6 + 0.5);
        color = mix(view.horizon_color * 0.6 + 0.28, view.sun_color * 0.25 + 0.74, sunlit);
    } else if part != DOME {
        let sunlit = saturate(dot(normal, view.to_sun));
        color = view.sky_light * 0.55 + view.zenith_color * 0.15 + view.sun_color * (0.16 * sunlit);
    }
    var lit: Lit;
    // With reversed depth, 0 is infinitely far.
    let clip = view.view_projection * vec4f(direction, 0.0);
    lit.clip = vec4f(clip.xy, 0.0, clip.w);
    lit.color = vec4f(passed_on(mix(sky_color(direction), color, presence)), 1.0);
    return lit;
}
