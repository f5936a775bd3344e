// What the two tessellation shaders share. After a change, `TILEPIPE_TEST_REWRITE=1 cargo test -p demos -- --ignored`
// compiles their `.spv` files anew.

// As in `view.wgsl`.
layout(set = 0, binding = 0) uniform View { mat4 to_clip; mat3 rays; vec3 eye; float seconds; } view;

// From the planet's own axes to those of the world.
vec3 spin(vec3 v) {
    float angle = 0.9 + 0.08 * view.seconds, c = cos(angle), s = sin(angle);
    return vec3(c * v.x + s * v.z, v.y, c * v.z - s * v.x);
}
