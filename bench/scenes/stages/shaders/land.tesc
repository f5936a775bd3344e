#version 450
#extension GL_GOOGLE_include_directive : require
#include "../../shaders/common.glsl"
#include "level.glsl"
#include "sight.glsl"
layout(vertices = 4) out;
layout(location = 0) in vec3 world[];
layout(location = 0) out vec2 out_ground[];

void main() {
    out_ground[gl_InvocationID] = world[gl_InvocationID].xz;
    if (gl_InvocationID != 0) return;
    vec4 outer = vec4(level(world[0], world[2]), level(world[0], world[1]), level(world[1], world[3]),
                      level(world[2], world[3]));
    if (!is_in_sight(0.5 * (world[0] + world[3]), distance(world[0], world[3]))) outer = vec4(0.0);
    for (int i = 0; i < 4; i++) gl_TessLevelOuter[i] = outer[i];
    gl_TessLevelInner[0] = max(outer[1], outer[3]);
    gl_TessLevelInner[1] = max(outer[0], outer[2]);
}
