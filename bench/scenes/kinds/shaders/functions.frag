#version 450
#extension GL_GOOGLE_include_directive : require
#include "kinds.glsl"
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

void main() {
    vec4 x = vec4(uv, uv.yx) + 0.1;
    color = 0.15 * (sin(x * 50.0) + pow(x, x.wzyx) + atan(x, x.yzwx) + exp(-x) + acos(x / 2.0) + tanh(x));
}
