#version 450
#extension GL_GOOGLE_include_directive : require
#include "../../shaders/common.glsl"
layout(binding = 1) uniform sampler2D heights;
layout(location = 0) in vec3 position;
layout(location = 2) in vec2 uv;
layout(location = 0) out vec3 out_world;
layout(location = 1) out vec3 out_normal;

float height(vec2 at) {
    vec4 texel = textureLod(heights, at, 0.0);
    return (texel.a - 0.55) * 10.0 + (texel.r + texel.g - 1.0) * 1.5;
}

void main() {
    const vec2 step = vec2(0.01, 0.0);
    float here = height(uv);
    out_world = vec3(position.x * 30.0, here, position.z * 30.0);
    out_normal = vec3(here - height(uv + step), 0.6, here - height(uv + step.yx));
    gl_Position = frame.camera * vec4(out_world, 1.0);
}
