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
        let drift = circle(view.time * 0.00064);
        let turn = mat3x3f(drift.y, 0.0, -drift.x, 0.0, 1.0, 0.0, drift.x, 0.0, drift.y);
        direction = turn * direction;
        let sunlit = saturate(dot(turn * normal, view.to_sun) * 0.6 + 0.5);
        color = mix(view.horizon_color * 0.6 + 0.28, view.sun_color * 0.25 + 0.74, sunlit);
    } else if part != DOME {
        let sunlit = saturate(dot(normal, view.to_sun));
        color = view.sky_light * 0.55 + view.zenith_color * 0.15 + view.sun_color * (0.06 * sunlit);
    }
    var lit: Lit;
    // With reversed depth, 0 is infinitely far.
    let clip = view.view_projection * vec4f(direction, 0.0);
    lit.clip = vec4f(clip.xy, 0.0, clip.w);
    lit.color = vec4f(passed_on(mix(sky_color(direction), color, presence)), 1.0);
    lit.fog = direction;
    return lit;
}

fn billows(at: vec2f) -> f32 {
    // Each octave is turned, so that the lattices do not line up.
    let finer = mat2x2f(1.7, 1.3, -1.3, 1.7);
    var place = at;
    var sum = 0.0;
    for (var weight = 0.52; weight > 0.02; weight *= 0.48) {
        sum += weight * noise(place);
        place = finer * place + 7.3;
    }
    return sum;
}

// The dome, the sun and the clouds for each pixel, at the qualities that can afford it.
@fragment
fn painted_sky(lit: Lit) -> @location(0) vec4f {
    let direction = normalize(lit.fog);
    let towards_sun = max(dot(direction, view.to_sun), 0.0);
    let sun = 0.5 * pow(towards_sun, 200.0) + 6.0 * smoothstep(0.9992, 0.9996, towards_sun);
    var color = sky_color(direction) + view.sun_color * sun;

    let at = direction.xz * 1.5 / (max(direction.y, 0.0) + 0.16) - view.cloud_drift / 500.0;
    let depth = billows(at);
    let cover = smoothstep(0.53, 0.66, depth) * smoothstep(0.02, 0.2, direction.y);
    // A cloud is bright where it thins towards the sun, and dark where it is deep.
    let sunlit = saturate(0.5 + 5.0 * (depth - billows(at + view.to_sun.xz * 0.2)) - 2.2 * (depth - 0.58));
    let shade = 0.55 * view.sky_light + 0.35 * view.horizon_color;
    let cloud = shade + (view.sun_color * (0.3 + 0.3 * towards_sun * towards_sun) + 0.12) * sunlit;
    return vec4f(encode(mix(color, cloud, 0.92 * cover)), 1.0);
}
