#version 450
#extension GL_GOOGLE_include_directive : require
#include "../../shaders/common.glsl"
layout(binding = 1) readonly buffer Seeds { vec4 seeds[]; };
layout(location = 2) in vec2 uv;
layout(location = 0) out vec2 out_corner;
layout(location = 1) flat out vec3 out_tint;

void main() {
    vec4 path = seeds[2 * gl_InstanceIndex], look = seeds[2 * gl_InstanceIndex + 1];
    float angle = 2.0 * PI * path.x + frame.time, radius = 9.0 * path.y;
    vec3 centre = vec3(radius * cos(angle), 6.0 * path.z * (1.0 - path.y), radius * sin(angle));
    vec3 right = normalize(cross(vec3(0.0, 1.0, 0.0), frame.eye - centre));
    vec3 up = normalize(cross(frame.eye - centre, right));
    out_corner = uv * 2.0 - 1.0;
    out_tint = vec3(4.0, 1.5, 0.5) * (0.3 + look.rgb);
    gl_Position = frame.camera * vec4(centre + (right * out_corner.x + up * out_corner.y) * (0.05 + 0.25 * look.w), 1.0);
}
