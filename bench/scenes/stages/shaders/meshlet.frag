#version 450
#extension GL_EXT_mesh_shader : require
#extension GL_GOOGLE_include_directive : require
#include "../../shaders/common.glsl"
layout(location = 0) in vec3 normal;
layout(location = 1) perprimitiveEXT flat in vec3 tint;
layout(location = 0) out vec4 color;

void main() { color = vec4(tint * (0.25 + 0.75 * max(dot(normalize(normal), SUN), 0.0)), 1.0); }
