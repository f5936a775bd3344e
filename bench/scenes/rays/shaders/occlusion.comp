#version 460
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_ray_query : require
#include "world.glsl"
layout(local_size_x = 8, local_size_y = 8) in;

const int OCCLUSION_RAYS = 4;
const float OCCLUSION_REACH = 2.0;

float openness(vec3 origin, vec3 direction, float reach) {
    rayQueryEXT query;
    rayQueryInitializeEXT(query, world, ANY_HIT_ENDS, 0xff, origin, NEAR, direction, reach);
    while (rayQueryProceedEXT(query)) {}
    return float(rayQueryGetIntersectionTypeEXT(query, true) == gl_RayQueryCommittedIntersectionNoneEXT);
}

void main() {
    uvec2 pixel = gl_GlobalInvocationID.xy;
    if (any(greaterThanEqual(pixel, imageSize(picture)))) return;
    vec3 direction = camera_ray(vec2(pixel) + 0.5);
    rayQueryEXT query;
    rayQueryInitializeEXT(query, world, gl_RayFlagsOpaqueEXT, 0xff, frame.eye, NEAR, direction, FAR);
    while (rayQueryProceedEXT(query)) {}
    if (rayQueryGetIntersectionTypeEXT(query, true) == gl_RayQueryCommittedIntersectionNoneEXT) {
        show(pixel, sky(direction));
        return;
    }
    int instance = rayQueryGetIntersectionInstanceIdEXT(query, true);
    vec3 normal = normal_at(instance, rayQueryGetIntersectionPrimitiveIndexEXT(query, true),
        rayQueryGetIntersectionBarycentricsEXT(query, true), rayQueryGetIntersectionObjectToWorldEXT(query, true));
    vec3 point = frame.eye + direction * rayQueryGetIntersectionTEXT(query, true);

    float sun = max(dot(normal, SUN), 0.0), ambient = 0.0;
    if (sun > 0.0) sun *= openness(point, SUN, FAR);
    uint seed = seed_of(pixel);
    for (int i = 0; i < OCCLUSION_RAYS; i++) ambient += openness(point, diffuse(normal, seed), OCCLUSION_REACH);
    show(pixel, objects[instance].tint.rgb * (1.5 * sun + sky(normal) * ambient / OCCLUSION_RAYS));
}
