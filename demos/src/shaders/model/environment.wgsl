// A photographer's studio as a cube map, and a table of how much light each lobe reflects.

@group(0) @binding(0) var cube: texture_storage_2d_array<rgba16float, write>;
@group(0) @binding(1) var table: texture_storage_2d<rgba16float, write>;
struct Blur { roughness: f32, samples: u32 }
var<immediate> level: Blur;

const TABLE_SAMPLES = 512u;

// A soft box towards `centre`. Its half width and half height are tangents.
fn lamp(direction: vec3f, centre: vec3f, size: vec2f) -> f32 {
    let forward = normalize(centre);
    let across = normalize(cross(forward, vec3f(0, 1, 0)));
    let at = vec2f(dot(direction, across), dot(direction, cross(across, forward)));
    let inside = saturate((size * dot(direction, forward) - abs(at)) * 25);
    return inside.x * inside.y;
}

// It is grey, so that a material keeps its own colour.
fn studio(direction: vec3f) -> f32 {
    let floor = 0.18 - 0.1 * direction.y;
    let walls = mix(floor, 0.36 + 0.2 * direction.y, saturate(0.5 + direction.y * 12));
    let key = 10 * lamp(direction, vec3f(-0.3, 0.7, 0.65), vec2f(0.3, 0.24));
    let fill = 2.4 * lamp(direction, vec3f(0.75, 0.2, 0.65), vec2f(0.3, 0.42));
    let rim = 5.5 * lamp(direction, vec3f(0.4, 0.45, -0.8), vec2f(0.36, 0.2));
    let side = 1.8 * lamp(direction, vec3f(-0.8, 0.15, -0.6), vec2f(0.14, 0.45));
    return walls + key + fill + rim + side;
}

// Direction `i` of a spiral about z, at the cosine `height`. The golden angle spreads them evenly.
fn spiral(i: u32, height: f32) -> vec3f {
    let angle = f32(i * 2654435769u) * (2 * PI / 4294967296.0);
    return vec3f(vec2f(cos(angle), sin(angle)) * sqrt(saturate(1 - height * height)), height);
}

// Facet `i` of `count`, which are as dense as the glossy lobe has them.
fn facet(i: u32, count: u32, alpha: f32) -> vec3f {
    let share = (f32(i) + 0.5) / f32(count);
    return spiral(i, sqrt((1 - share) / (1 + (alpha * alpha - 1) * share)));
}

fn direction_of(face: u32, at: vec2f) -> vec3f {
    let sign = 1 - 2 * f32(face & 1);
    if face < 2 { return normalize(vec3f(sign, -at.y, -sign * at.x)); }
    if face < 4 { return normalize(vec3f(at.x, sign, sign * at.y)); }
    return normalize(vec3f(sign * at.x, -at.y, sign));
}

@compute @workgroup_size(8, 8) fn blur(@builtin(global_invocation_id) id: vec3u) {
    let normal = direction_of(id.z, (vec2f(id.xy) + 0.5) / vec2f(textureDimensions(cube)) * 2 - 1);
    let across = normalize(cross(normal, vec3f(0, 1, 0)));
    let frame = mat3x3f(across, cross(normal, across), normal);
    var sum = vec2f(0);
    for (var i = 0u; i < level.samples; i++) {
        let light = reflect(vec3f(0, 0, -1), facet(i, level.samples, level.roughness * level.roughness));
        if light.z > 0 { sum += vec2f(studio(frame * light), 1) * light.z; }
    }
    textureStore(cube, id.xy, id.z, vec4f(sum.x / sum.y));
}

// Across runs the cosine to the eye, and down the roughness. Red is the share of the reflectance head on, green that
// of the reflectance at a grazing angle, and blue is all that sheen reflects.
@compute @workgroup_size(8, 8) fn tabulate(@builtin(global_invocation_id) id: vec3u) {
    let at = (vec2f(id.xy) + 0.5) / vec2f(textureDimensions(table));
    let to_eye = vec3f(sqrt(1 - at.x * at.x), 0, at.x);
    let alpha = at.y * at.y;
    var sum = vec3f(0);
    for (var i = 0u; i < TABLE_SAMPLES; i++) {
        let halfway = facet(i, TABLE_SAMPLES, alpha);
        let facing = saturate(dot(to_eye, halfway));
        let height = saturate(reflect(-to_eye, halfway).z);
        let weight = 4 * masking(alpha, to_eye.z, height) * height * facing / halfway.z;

        let even = spiral(i, (f32(i) + 0.5) / f32(TABLE_SAMPLES));
        let sheen = 2 * PI * even.z * sheen_lobe(alpha, to_eye.z, even.z, normalize(to_eye + even).z);
        sum += vec3f(weight * (1 - grazing(facing)), weight * grazing(facing), sheen);
    }
    textureStore(table, id.xy, vec4f(saturate(sum / f32(TABLE_SAMPLES)), 1));
}
