#version 450
layout(location = 0) sample in float at_sample;
layout(location = 1) in float at_centre;
layout(location = 2) noperspective sample in float linear;
layout(location = 3) flat in float first;
layout(location = 0) out vec4 values;
layout(location = 1) out int number;

void main() {
    values = vec4(at_sample, at_centre, linear, first);
    number = gl_SampleID;
}

/* runs
[{"builtins": {"SampleId": [3]},
  "varyings": {"0": [10.0, 0, 0, 0, 14.0, 0, 0, 0, 10.0, 0, 0, 0], "1": [20.0, 0, 0, 0, 24.0, 0, 0, 0, 20.0, 0, 0, 0],
               "2": [30.0, 0, 0, 0, 34.0, 0, 0, 0, 30.0, 0, 0, 0], "3": [40.0, 0, 0, 0, 44.0, 0, 0, 0, 40.0, 0, 0, 0]},
  "barycentrics": {"perspective": {"dx": [1, 0]}, "linear": {"dx": [2, 0]}, "sample": [0.25, 0]},
  "expect": {"outputs": {"0": {"words": [11.0, 20.0, 32.0, 40.0], "abs": 1e-4}, "1": {"type": "i32", "words": [3]}}}}]
*/
