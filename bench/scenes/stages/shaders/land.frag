#version 450
#extension GL_GOOGLE_include_directive : require
#include "../../shaders/common.glsl"
layout(binding = 2) uniform sampler2D grass;
layout(location = 0) in vec3 world;
layout(location = 1) in vec3 normal;
layout(location = 0) out vec4 color;

void main() {
    vec3 n = normalize(normal);
    vec3 green = texture(grass, world.xz * 0.11).rgb * vec3(0.2, 0.35, 0.05);
    vec3 albedo = mix(vec3(0.3, 0.2, 0.12), green, smoothstep(0.6, 0.95, n.y));
    float fog = 1.0 - exp(-0.02 * distance(world, frame.eye));
    color = vec4(mix(albedo * (0.2 + max(dot(n, SUN), 0.0)), vec3(0.2, 0.3, 0.4), fog), 1.0);
}
