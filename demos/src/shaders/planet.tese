#version 450
#extension GL_GOOGLE_include_directive : require
#include "planet.glsl"

layout(quads, fractional_even_spacing, cw) in;
layout(location = 0) in vec3 on_cube[];
layout(location = 0) out vec3 out_world;
layout(location = 1) out vec3 out_normal;
layout(location = 2) out float out_height;

const float RELIEF = 0.085;
const mat3 TURN = mat3(0.36, 0.48, -0.8, -0.8, 0.6, 0.0, 0.48, 0.64, 0.6);

// The values at the four corners of a cell that share a z.
vec4 lattice(ivec3 cell) {
    uvec4 bits = uvec4(cell.x * 1619 + cell.y * 31337 + cell.z * 6971 + ivec4(0, 1619, 31337, 1619 + 31337));
    bits *= 0x9e3779b1u;
    bits = (bits ^ (bits >> 15)) * 0x2c1b3c6du;
    return vec4(ivec4(bits)) / 2147483648.0;
}

// Value noise from -1 to 1 in w, and its gradient.
vec4 noise(vec3 at) {
    vec3 f = fract(at), t = f * f * (3.0 - 2.0 * f);
    vec4 near = lattice(ivec3(floor(at))), far = lattice(ivec3(floor(at)) + ivec3(0, 0, 1)), v = mix(near, far, t.z);
    vec4 weights = vec4(1.0 - t.x, t.x, 1.0 - t.x, t.x) * vec4(1.0 - t.yy, t.yy);
    vec3 slope = vec3(mix(v.y - v.x, v.w - v.z, t.y), mix(v.z - v.x, v.w - v.y, t.x), dot(far - near, weights));
    return vec4(slope * 6.0 * f * (1.0 - f), dot(v, weights));
}

// The height over the sea in w, and its gradient. High land is rougher.
vec4 terrain(vec3 up) {
    vec4 sum = vec4(0.0, 0.0, 0.0, -0.02);
    mat3 scale = 1.7 * TURN;
    float weight = 0.55;
    for (int octave = 0; octave < 7; octave++) {
        vec4 layer = noise(scale * up + 3.3);
        sum += vec4(layer.xyz * scale, layer.w) * weight * (octave < 3 ? 1.0 : 0.6 + clamp(4.0 * sum.w, 0.0, 1.2));
        scale = 2.05 * TURN * scale;
        weight *= 0.52;
    }
    return sum;
}

void main() {
    vec2 t = gl_TessCoord.xy, s = 1.0 - t;
    // Unfused, the sum is the same from either end of an edge.
    precise vec3 flat_point = s.y * (s.x * on_cube[0] + t.x * on_cube[1]) + t.y * (s.x * on_cube[2] + t.x * on_cube[3]);
    vec3 up = normalize(flat_point);
    vec4 land = terrain(up);
    out_world = spin(up * (1.0 + RELIEF * max(land.w, 0.0)));
    out_normal = spin(up - RELIEF * (land.xyz - dot(land.xyz, up) * up));
    out_height = land.w;
    // `to_clip` is made for WGSL, where y points up.
    gl_Position = view.to_clip * vec4(out_world, 1.0) * vec4(1.0, -1.0, 1.0, 1.0);
}
