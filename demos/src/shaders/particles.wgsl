// Sparks that a compute shader carries along the Aizawa attractor.

@group(1) @binding(0) var<storage, read_write> sparks: array<vec4f>;
struct Clock { step: f32 }
var<immediate> clock: Clock;

fn flow(p: vec3f) -> vec3f {
    let lift = 0.6 + 0.95 * p.z - p.z * p.z * p.z / 3 - dot(p.xy, p.xy) * (1 + 0.25 * p.z) + 0.1 * p.z * p.x * p.x * p.x;
    return vec3f((p.z - 0.7) * p.x - 3.5 * p.y, 3.5 * p.x + (p.z - 0.7) * p.y, lift);
}

fn carry(start: vec3f, time: f32) -> vec3f {
    return start + flow(start + flow(start) * time / 2) * time;
}

@id(0) override trail: u32;

// Each invocation follows one line of the flow and leaves sparks along it. The lines start side by side, and form sheets.
@compute @workgroup_size(64) fn scatter(@builtin(global_invocation_id) id: vec3u) {
    let random = vec2f(vec2u(id.x) * vec2u(3242174889u, 2447445414u)) / 4294967296.0;
    var at = vec3f(0.02 + 0.25 * random.x, 0, -0.2);
    for (var i = 0; i < 64; i++) { at = carry(at, (3 + 0.4 * random.y) / 64); }
    for (var spark = 0u; spark < trail; spark++) {
        sparks[id.x * trail + spark] = vec4f(at, random.x);
        for (var i = 0; i < 8; i++) { at = carry(at, 0.05); }
    }
}

@compute @workgroup_size(64) fn advance(@builtin(global_invocation_id) id: vec3u) {
    sparks[id.x] = vec4f(carry(sparks[id.x].xyz, clock.step * 0.35), sparks[id.x].w);
}

struct Dot { @builtin(position) clip: vec4f, @location(0) @interpolate(flat) color: vec3f }

@vertex fn place(@location(0) spark: vec4f) -> Dot {
    let color = mix(vec3f(0.05, 0.2, 0.5), vec3f(0.5, 0.2, 0.05), saturate(length(spark.xy) * 1.4 - 0.7));
    return Dot(view.to_clip * vec4f(spark.xzy, 1), color);
}

@fragment fn glow(dot: Dot) -> @location(0) vec4f {
    return vec4f(dot.color, 0);
}
