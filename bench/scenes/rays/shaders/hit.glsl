#include "path.glsl"
layout(location = 0) rayPayloadInEXT Path path;
hitAttributeEXT vec2 weights;

// Tints the path and moves it to the hit, and gives the outward normal there.
vec3 arrive() {
    path.origin = gl_WorldRayOriginEXT + gl_WorldRayDirectionEXT * gl_HitTEXT;
    path.share *= objects[gl_InstanceID].tint.rgb;
    return normal_at(gl_InstanceID, gl_PrimitiveID, weights, gl_ObjectToWorldEXT);
}
