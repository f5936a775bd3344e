#version 450
#extension GL_GOOGLE_include_directive : require
#include "../../shaders/common.glsl"
#include "land.glsl"
layout(quads, fractional_even_spacing, ccw) in;
layout(location = 0) in vec2 ground[];
layout(location = 0) out vec3 out_world;
layout(location = 1) out vec3 out_normal;

void main() {
    const vec2 step = vec2(0.4, 0.0);
    vec2 at = mix(mix(ground[0], ground[1], gl_TessCoord.x), mix(ground[2], ground[3], gl_TessCoord.x), gl_TessCoord.y);
    float here = height(at);
    out_world = vec3(at.x, here, at.y);
    out_normal = vec3(here - height(at + step), step.x, here - height(at + step.yx));
    gl_Position = frame.camera * vec4(out_world, 1.0);
}
