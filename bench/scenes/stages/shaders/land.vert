#version 450
#extension GL_GOOGLE_include_directive : require
#include "../../shaders/common.glsl"
#include "land.glsl"
layout(location = 0) in vec3 position;
layout(location = 0) out vec3 out_world;

void main() { out_world = vec3(position.x * EXTENT, height(position.xz * EXTENT), position.z * EXTENT); }
