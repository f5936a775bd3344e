// Each cascade sees a square around the middle of the scene, twice as wide as the one before.
vec3 in_cascade(vec3 light_clip, int cascade) { return vec3(light_clip.xy * float(8 >> cascade), light_clip.z); }
