#version 450
#extension GL_GOOGLE_include_directive : require
#include "../../shaders/common.glsl"
#include "cascade.glsl"
layout(binding = 2) uniform sampler2DArrayShadow cascades;
layout(location = 0) in vec3 world;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec3 weights;
layout(location = 3) flat in vec3 tint;
layout(location = 0) out vec4 color;

void main() {
    vec3 n = normalize(normal), light_clip = (frame.light * vec4(world + 0.05 * n, 1.0)).xyz;
    float reach = max(abs(light_clip.x), abs(light_clip.y));
    int cascade = int(reach > 0.12) + int(reach > 0.24) + int(reach > 0.48);
    vec3 at = in_cascade(light_clip, cascade);
    float lit = texture(cascades, vec4(at.xy * 0.5 + 0.5, cascade, at.z));
    vec3 pixels = weights / max(fwidth(weights), 1e-6);
    float wire = mix(0.6, 1.0, min(min(pixels.x, pixels.y), min(pixels.z, 1.0)));
    color = vec4(tint * wire * (0.3 + 0.7 * lit * max(dot(n, SUN), 0.0)), 1.0);
}
