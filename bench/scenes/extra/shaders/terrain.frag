#version 450
#extension GL_GOOGLE_include_directive : require
#include "../../shaders/common.glsl"
layout(binding = 2) uniform sampler2D grass;
layout(binding = 3) uniform sampler2D rock;
layout(binding = 4) uniform sampler2D detail;
layout(location = 0) in vec3 world;
layout(location = 1) in vec3 normal;
layout(location = 0) out vec4 color;

void main() {
    vec3 n = normalize(normal);
    vec3 cliff = mix(texture(rock, world.xy * 0.05).rgb, texture(rock, world.zy * 0.05).rgb, abs(n.x));
    vec3 albedo = mix(cliff, texture(grass, world.xz * 0.11).rgb * 0.5, smoothstep(0.75, 0.9, n.y));
    albedo = mix(albedo, vec3(0.9), smoothstep(2.5, 3.5, world.y)) * (0.5 + texture(detail, world.xz * 0.1).a);
    float fog = 1.0 - exp(-0.02 * distance(world, frame.eye));
    color = vec4(mix(albedo * (0.2 + max(dot(n, SUN), 0.0)), vec3(0.2, 0.3, 0.4), fog), 1.0);
}
