#version 450
#extension GL_GOOGLE_include_directive : require
#include "../../shaders/common.glsl"
layout(binding = 1) uniform sampler2D source;
layout(location = 0) out vec4 color;

vec3 at(int x, int y) {
    ivec2 pixel = clamp(ivec2(gl_FragCoord.xy) + ivec2(x, y), ivec2(0), textureSize(source, 0) - 1);
    vec3 texel = texelFetch(source, pixel, 0).rgb;
    return texel / (1.0 + texel);
}

void main() {
    vec3 centre = at(0, 0), left = at(-1, 0), right = at(1, 0), up = at(0, -1), down = at(0, 1);
    float contrast = dot(abs(right - left) + abs(down - up), vec3(0.3, 0.6, 0.1));
    if (contrast > 0.02) {
        vec3 around = left + right + up + down + at(-1, -1) + at(1, -1) + at(-1, 1) + at(1, 1);
        centre = mix(centre, around / 8.0, smoothstep(0.02, 0.2, contrast));
    }
    color = vec4(centre, 1.0);
}
