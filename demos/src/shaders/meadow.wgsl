// Grass in the wind, on plots of one unit by one. A tuft is the 16 plants of one mesh workgroup.

@id(0) override side: u32;

const PLOTS = 8u;
const MAX_TUFTS = 16u;
const PLANTS = 16u;
const SUN = vec3f(-0.38, 0.095, -0.92);

fn hill(at: vec2f) -> f32 {
    let swell = sin(at.x * 0.17 + 2.2) * cos(at.y * 0.13 + 0.4) + 0.4 * sin(at.x * 0.31 + at.y * 0.27);
    return swell * (0.25 + 1.7 * smoothstep(6, 28, length(at))) - 0.2;
}

fn on_hill(at: vec2f) -> vec3f {
    return vec3f(at.x, hill(at), at.y);
}

fn plot_corner(plot: vec2u) -> vec2f {
    return vec2f(plot) - f32(side / 2);
}

fn random(seed: u32) -> vec4f {
    var bits = seed * 0x9e3779b1;
    bits = (bits ^ (bits >> 15)) * 0x2c1b3c6d;
    bits = (bits ^ (bits >> 13)) * 0x297a2d39;
    return unpack4x8unorm(bits ^ (bits >> 16));
}

fn sky_color(direction: vec3f) -> vec3f {
    let low = 1 - saturate(direction.y * 2.5);
    let glow = 0.035 / (1.03 - dot(direction, SUN));
    return mix(vec3f(0.1, 0.24, 0.62), vec3f(0.75, 0.6, 0.48), low * low * low) + vec3f(1.6, 0.9, 0.35) * glow;
}

@fragment fn sky(ray: Ray) -> @location(0) vec4f {
    let direction = normalize(ray.direction);
    return vec4f(display(sky_color(direction) + vec3f(9, 7, 4) * smoothstep(0.9993, 0.9997, dot(direction, SUN))), 1);
}

struct Point { @builtin(position) clip: vec4f, @location(0) color: vec3f }

// A point of that colour, seen through the haze.
fn seen(world: vec3f, color: vec3f) -> Point {
    let ray = world - view.eye;
    let haze = 1 - exp2(-0.0005 * dot(ray, ray));
    return Point(view.to_clip * vec4f(world, 1), display(mix(color, 0.7 * sky_color(normalize(ray)), haze)));
}

@fragment fn paint(point: Point) -> @location(0) vec4f {
    return vec4f(point.color, 1);
}

@vertex fn soil(@builtin(vertex_index) i: u32) -> Point {
    let corner = array(0u, 1, 2, 2, 1, 3)[i % 6];
    let plot = vec2u(i / 6 % side + (corner & 1), i / 6 / side + corner / 2);
    return seen(on_hill(plot_corner(plot)), vec3f(0.012, 0.025, 0.004));
}

// How many tufts a plot wants. Where that is a fraction, the last tuft is stunted, so that none pops up.
fn tufts(centre: vec3f) -> f32 {
    let ray = centre - view.eye;
    return clamp(520 / dot(ray, ray), 1, f32(MAX_TUFTS));
}

fn is_in_sight(centre: vec3f) -> bool {
    let rows = transpose(view.to_clip);
    let reach = 1.5 * vec2f(length(rows[0].xyz + rows[3].xyz), length(rows[1].xyz + rows[3].xyz));
    let clip = view.to_clip * vec4f(centre, 1);
    return all(abs(clip.xy) < clip.w + reach);
}

// For each mesh workgroup: the column and the row of its plot, and which tuft of the plot it is.
var<task_payload> sown: array<u32, PLOTS * MAX_TUFTS>;
var<workgroup> counts: array<u32, PLOTS>;

@task @payload(sown) @workgroup_size(PLOTS)
fn sow(@builtin(global_invocation_id) plot: vec3u, @builtin(local_invocation_index) own: u32) -> @builtin(mesh_task_size) vec3u {
    let centre = on_hill(plot_corner(plot.xy) + 0.5);
    counts[own] = select(0, u32(ceil(tufts(centre))), is_in_sight(centre));
    workgroupBarrier();
    var first = 0u;
    var total = 0u;
    for (var i = 0u; i < PLOTS; i++) {
        first += select(0, counts[i], i < own);
        total += counts[i];
    }
    for (var tuft = 0u; tuft < counts[own]; tuft++) {
        sown[first + tuft] = pack4xU8(vec4u(plot.xy, tuft, 0));
    }
    return vec3u(total, 1, 1);
}

struct Triangle { @builtin(triangle_indices) corners: vec3u, @builtin(cull_primitive) is_dropped: bool }

// A plant has a blade of five vertices and three triangles, and a blossom of six and four that most do without.
struct Tuft {
    @builtin(vertices) points: array<Point, 11 * PLANTS>,
    @builtin(primitives) triangles: array<Triangle, 7 * PLANTS>,
    @builtin(vertex_count) point_count: u32,
    @builtin(primitive_count) triangle_count: u32,
}
var<workgroup> tuft: Tuft;

@mesh(tuft) @payload(sown) @workgroup_size(PLANTS)
fn grow(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) plant: u32) {
    let place = unpack4xU8(sown[group.x]);
    let seed = sown[group.x] | plant << 24;
    let spot = random(seed);
    let kind = random(~seed);
    let corner = plot_corner(place.xy);
    let root = on_hill(corner + spot.xy);
    let wanted = tufts(on_hill(corner + 0.5));
    let grown = saturate(wanted - f32(place.z));

    let drift = sin(root.x * 0.6 + 2 * sin(root.z * 0.45));
    let gust = sin(view.seconds * 1.7 - root.x * 0.5 + root.z * 0.3) + 0.4 * sin(view.seconds * 3.9 + kind.x * TAU);
    let height = (0.5 + 0.1 * drift + 0.35 * spot.z) * grown;
    let lean = vec3f(kind.x - 0.3 + 0.22 * gust, 0, kind.y - 0.5) * height * 0.8;
    let to_eye = normalize(view.eye - root);
    let right = normalize(vec3f(to_eye.z, 0, -to_eye.x));
    // Fewer blades are wider, so that they cover as much.
    let across = right * 0.05 * inverseSqrt(wanted) * (0.6 + 0.6 * spot.w);
    let green = mix(vec3f(0.07, 0.24, 0.015), vec3f(0.4, 0.42, 0.04), saturate(0.6 * kind.z + 0.25 * drift + 0.1));
    for (var i = 0u; i < 5; i++) {
        let along = array(0, 0.6, 1)[i / 2];
        let edge = array(1, 0.8, 0)[i / 2] * (f32(i & 1) * 2 - 1);
        let world = root + vec3f(0, height * along, 0) + lean * along * along + across * edge;
        tuft.points[5 * plant + i] = seen(world, green * (0.05 + along * along * (1.15 + 0.25 * gust + 0.3 * edge)));
    }
    for (var i = 0u; i < 3; i++) {
        tuft.triangles[3 * plant + i] = Triangle(5 * plant + i + vec3u(0, 1, 2), false);
    }

    // Only the first tufts of a plot have flowers, and the others stop short of their vertices.
    let has_flowers = place.z < 2;
    if has_flowers {
        let first = 5 * PLANTS + 6 * plant;
        let petal = select(vec3f(1.4, 0.03, 0.015), select(vec3f(1.7, 1.6, 1.4), vec3f(0.3, 0.25, 1.5), kind.y < 0.4), drift < 0);
        for (var i = 0u; i < 6; i++) {
            let angle = TAU * (f32(i) / 6 + kind.x);
            let offset = (right * cos(angle) + vec3f(0, 0.7 * sin(angle), 0)) * 0.045 * grown;
            tuft.points[first + i] = seen(root + vec3f(0, height, 0) + lean + offset, petal * (0.7 + 0.4 * sin(angle)));
        }
        for (var i = 0u; i < 4; i++) {
            tuft.triangles[3 * PLANTS + 4 * plant + i] = Triangle(first + vec3u(0, i + 1, i + 2), kind.w > 0.2 * drift * drift);
        }
    }
    if plant == 0 {
        tuft.point_count = select(5u, 11, has_flowers) * PLANTS;
        tuft.triangle_count = select(3u, 7, has_flowers) * PLANTS;
    }
}
