#include "../../shaders/common.glsl"

uint hash(uint x) {
    x = (x ^ x >> 16) * 0x045d9f3bu;
    x = (x ^ x >> 16) * 0x045d9f3bu;
    return x ^ x >> 16;
}

// From 0 to 1.
float random(uint seed) { return float(hash(seed) >> 8) / 16777216.0; }

vec4 random_color(uint seed) { return unpackUnorm4x8(hash(seed)); }

// Anywhere on the screen, at any depth.
vec3 random_place(uint seed) { return vec3(2.0 * vec2(random(3 * seed), random(3 * seed + 1)) - 1.0, random(3 * seed + 2)); }

// A corner of the unit square.
vec2 corner(uint number) { return vec2(number & 1, number >> 1); }

// Zero, which no compiler can know.
uint unknown_zero() { return call.index >> 31; }
