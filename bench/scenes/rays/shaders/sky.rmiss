#version 460
#extension GL_GOOGLE_include_directive : require
#include "path.glsl"
layout(location = 0) rayPayloadInEXT Path path;

void main() {
    path.light += path.share * sky(gl_WorldRayDirectionEXT);
    path.share = vec3(0.0);
}
