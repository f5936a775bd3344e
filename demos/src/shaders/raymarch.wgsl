// Drops of liquid metal that melt into each other, found by sphere tracing.

struct Drops { balls: array<vec4f, 5> }
@group(1) @binding(0) var<uniform> drops: Drops;

const LIGHT = vec3f(-0.53, 0.74, 0.41);
const CENTRE = vec3f(0, 1.5, 0);
// Every drop stays this near the centre, so only rays through that ball are marched.
const REACH = 2.1;

fn distance_to_drops(at: vec3f) -> f32 {
    var nearest = 100.0;
    for (var i = 0; i < 5; i++) {
        let own = length(at - drops.balls[i].xyz) - drops.balls[i].w;
        let overlap = max(0.7 - abs(own - nearest), 0);
        nearest = min(own, nearest) - overlap * overlap / 2.8;
    }
    return nearest;
}

// Where a ray enters and leaves the reach of the drops. The two are equal if it misses.
fn span(start: vec3f, direction: vec3f) -> vec2f {
    let middle = dot(CENTRE - start, direction);
    let closest = start + direction * middle - CENTRE;
    let half_chord = sqrt(max(REACH * REACH - dot(closest, closest), 0));
    return max(vec2f(middle - half_chord, middle + half_chord), vec2f(0));
}

fn dusk(direction: vec3f) -> vec3f {
    let low = 1 - saturate(direction.y);
    let glow = saturate(dot(direction, LIGHT) * 12 - 10.8);
    return mix(vec3f(0.02, 0.05, 0.2), vec3f(0.95, 0.42, 0.22), low * low * low * low * low) + glow * glow * 6;
}

fn soft_shadow(start: vec3f) -> f32 {
    let range = span(start, LIGHT);
    var lit = 1.0;
    for (var t = range.x + 0.05; t < range.y && lit > 0.01;) {
        let gap = distance_to_drops(start + LIGHT * t);
        lit = min(lit, 9 * gap / t);
        t += max(gap, 0.12);
    }
    return saturate(lit);
}

// The floor and the sky, as seen from above the floor.
fn world(start: vec3f, direction: vec3f, shadows: bool) -> vec3f {
    if direction.y > -0.001 { return dusk(direction); }
    let t = -start.y / direction.y;
    let at = start + direction * t;
    let wave = abs(fract(at.xz * 0.5) - 0.5) - 0.25;
    let edges = clamp(wave / (0.002 + 0.0003 * t * t), vec2f(-1), vec2f(1));
    var light = mix(vec3f(0.03, 0.035, 0.06), vec3f(0.4, 0.33, 0.33), 0.5 + 0.5 * edges.x * edges.y);
    if shadows { light *= 0.2 + 0.8 * soft_shadow(at); }
    return mix(dusk(vec3f(0)), light, 1 / (1 + 0.000004 * t * t * t * t));
}

@fragment fn trace(ray: Ray) -> @location(0) vec4f {
    let direction = normalize(ray.direction);
    let range = span(view.eye, direction);
    var t = range.x;
    for (var steps = 0; steps < 48 && t < range.y; steps++) {
        let gap = distance_to_drops(view.eye + direction * t);
        if gap < 0.003 { break; }
        t += gap;
    }
    if t >= range.y { return vec4f(display(world(view.eye, direction, true)), 1); }

    let at = view.eye + direction * t;
    let nudge = vec2f(0.004, 0);
    let nearby = vec3f(distance_to_drops(at + nudge.xyy), distance_to_drops(at + nudge.yxy), distance_to_drops(at + nudge.yyx));
    let normal = normalize(nearby - distance_to_drops(at));
    let rim = 1 - saturate(-dot(normal, direction));
    let film = mix(vec3f(0.9), palette(rim * 0.9 + 0.1 * at.y + 0.3), 0.55);
    let light = film * (world(at, reflect(direction, normal), false) + 0.25 * saturate(dot(normal, LIGHT)));
    return vec4f(display(light), 1);
}
