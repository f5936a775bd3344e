#version 450
#extension GL_GOOGLE_include_directive : require
#include "../../shaders/common.glsl"
const vec2 STEP = vec2(0.0, 0.005);
#include "gauss.glsl"
