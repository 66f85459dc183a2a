/* Builds one Vulkan pipeline with RADV, and prints what that cost and what it gave.
 * `compile` runs it, with the job on standard input (see read_job).
 * Usage: driver LIBVULKAN_RADEON */
#define _GNU_SOURCE
#define VK_NO_PROTOTYPES
#include <dlfcn.h>
#include <err.h>
#include <errno.h>
#include <inttypes.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <vulkan/vulkan_core.h>

enum { MAX_STAGES = 3, MAX_SETS = 32, MAX_BINDINGS = 256, MAX_ATTRIBUTES = 32, MAX_COLORS = 8 };

static struct {
    uint32_t runs, wave, patch, views, stages, sets, attributes, colors;
    struct { uint32_t bit; char entry[256], path[4096]; } stage[MAX_STAGES];
    struct { uint32_t count; VkDescriptorSetLayoutBinding binding[MAX_BINDINGS]; } set[MAX_SETS];
    VkVertexInputBindingDescription buffer[MAX_ATTRIBUTES];
    VkVertexInputAttributeDescription attribute[MAX_ATTRIBUTES];
    VkFormat color[MAX_COLORS];
} job;

static PFN_vkGetInstanceProcAddr lookup;
static VkInstance instance;
static VkDevice device;
static VkDescriptorSetLayout set_layouts[MAX_SETS];
static VkPipelineLayout layout;
static VkPipelineShaderStageCreateInfo stages[MAX_STAGES];

#define VK(name) ((PFN_vk##name)lookup(instance, "vk" #name))
#define TYPE(name) .sType = VK_STRUCTURE_TYPE_##name
#define CHECK(call) do { VkResult r_ = (call); if (r_) errx(1, "%s: VkResult %d", #call, r_); } while (0)

/* Heap accounting: these definitions take the place of libc's in the whole process. */

void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t), *__libc_realloc(void *, size_t);
void *__libc_memalign(size_t, size_t), __libc_free(void *);
static struct { int on; long live, peak; } heap;

static void *taken(void *p)
{
    if (heap.on && p) {
        heap.live += malloc_usable_size(p);
        if (heap.live > heap.peak) heap.peak = heap.live;
    }
    return p;
}
static void *returned(void *p)
{
    if (heap.on) heap.live -= malloc_usable_size(p);
    return p;
}
void *malloc(size_t n) { return taken(__libc_malloc(n)); }
void *calloc(size_t n, size_t m) { return taken(__libc_calloc(n, m)); }
void *realloc(void *p, size_t n) { return taken(__libc_realloc(returned(p), n)); }
void *aligned_alloc(size_t a, size_t n) { return taken(__libc_memalign(a, n)); }
int posix_memalign(void **p, size_t a, size_t n) { return (*p = aligned_alloc(a, n)) ? 0 : ENOMEM; }
void free(void *p) { __libc_free(returned(p)); }

static void read_job(void)
{
    char line[8192];
    uint32_t a, b, c, d;
    while (fgets(line, sizeof line, stdin)) {
        if (sscanf(line, "options %u %u %u %u", &job.runs, &job.wave, &job.patch, &job.views) == 4)
            continue;
        if (job.stages < MAX_STAGES && sscanf(line, "stage %u %255s %4095[^\n]", &job.stage[job.stages].bit,
                                              job.stage[job.stages].entry, job.stage[job.stages].path) == 3) {
            job.stages++;
        } else if (sscanf(line, "binding %u %u %u %u", &a, &b, &c, &d) == 4 && a < MAX_SETS &&
                   job.set[a].count < MAX_BINDINGS) {
            job.set[a].binding[job.set[a].count++] = (VkDescriptorSetLayoutBinding){b, c, d, VK_SHADER_STAGE_ALL, NULL};
            if (a >= job.sets) job.sets = a + 1;
        } else if (sscanf(line, "attribute %u %u", &a, &b) == 2 && a < MAX_ATTRIBUTES &&
                   job.attributes < MAX_ATTRIBUTES) {
            job.buffer[job.attributes] = (VkVertexInputBindingDescription){a, 16, VK_VERTEX_INPUT_RATE_VERTEX};
            job.attribute[job.attributes++] = (VkVertexInputAttributeDescription){a, a, b, 0};
        } else if (sscanf(line, "color %u %u", &a, &b) == 2 && a < MAX_COLORS) {
            job.color[a] = b;
            if (a >= job.colors) job.colors = a + 1;
        } else {
            errx(1, "job line is malformed or over a limit: %s", line);
        }
    }
}

static VkShaderModule load_module(const char *path)
{
    FILE *file = fopen(path, "rb");
    if (!file || fseek(file, 0, SEEK_END)) err(1, "%s", path);
    size_t size = ftell(file);
    uint32_t *code = malloc(size);
    rewind(file);
    if (fread(code, 1, size, file) != size) err(1, "%s", path);
    fclose(file);
    VkShaderModuleCreateInfo info = {TYPE(SHADER_MODULE_CREATE_INFO), .codeSize = size, .pCode = code};
    VkShaderModule module;
    CHECK(VK(CreateShaderModule)(device, &info, NULL, &module));
    free(code);
    return module;
}

static void open_device(void)
{
    VkApplicationInfo application = {TYPE(APPLICATION_INFO), .apiVersion = VK_API_VERSION_1_3};
    VkInstanceCreateInfo instance_info = {TYPE(INSTANCE_CREATE_INFO), .pApplicationInfo = &application};
    CHECK(VK(CreateInstance)(&instance_info, NULL, &instance));
    uint32_t count = 1;
    VkPhysicalDevice gpu;
    CHECK(VK(EnumeratePhysicalDevices)(instance, &count, &gpu));
    if (!count) errx(1, "RADV offers no device");
    VkPhysicalDeviceProperties properties;
    VK(GetPhysicalDeviceProperties)(gpu, &properties);

    VkPhysicalDeviceGraphicsPipelineLibraryFeaturesEXT library = {
        TYPE(PHYSICAL_DEVICE_GRAPHICS_PIPELINE_LIBRARY_FEATURES_EXT)};
    VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR executable = {
        TYPE(PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR), .pNext = &library};
    VkPhysicalDeviceVulkan13Features v13 = {TYPE(PHYSICAL_DEVICE_VULKAN_1_3_FEATURES), .pNext = &executable};
    VkPhysicalDeviceVulkan12Features v12 = {TYPE(PHYSICAL_DEVICE_VULKAN_1_2_FEATURES), .pNext = &v13};
    VkPhysicalDeviceVulkan11Features v11 = {TYPE(PHYSICAL_DEVICE_VULKAN_1_1_FEATURES), .pNext = &v12};
    VkPhysicalDeviceFeatures2 features = {TYPE(PHYSICAL_DEVICE_FEATURES_2), .pNext = &v11};
    VK(GetPhysicalDeviceFeatures2)(gpu, &features);
    features.features.robustBufferAccess = v13.robustImageAccess = VK_FALSE;

    const char *extensions[] = {"VK_KHR_pipeline_executable_properties", "VK_KHR_pipeline_library",
                                "VK_EXT_graphics_pipeline_library"};
    VkDeviceQueueCreateInfo queue = {TYPE(DEVICE_QUEUE_CREATE_INFO), .queueCount = 1, .pQueuePriorities = &(float){1}};
    VkDeviceCreateInfo device_info = {
        TYPE(DEVICE_CREATE_INFO), .pNext = &features, .queueCreateInfoCount = 1, .pQueueCreateInfos = &queue,
        .enabledExtensionCount = sizeof extensions / sizeof *extensions, .ppEnabledExtensionNames = extensions};
    CHECK(VK(CreateDevice)(gpu, &device_info, NULL, &device));

    for (uint32_t i = 0; i < job.sets; i++) {
        VkDescriptorSetLayoutCreateInfo info = {TYPE(DESCRIPTOR_SET_LAYOUT_CREATE_INFO),
                                                .bindingCount = job.set[i].count, .pBindings = job.set[i].binding};
        CHECK(VK(CreateDescriptorSetLayout)(device, &info, NULL, &set_layouts[i]));
    }
    VkPushConstantRange push = {VK_SHADER_STAGE_ALL, 0, properties.limits.maxPushConstantsSize};
    VkPipelineLayoutCreateInfo layout_info = {TYPE(PIPELINE_LAYOUT_CREATE_INFO), .setLayoutCount = job.sets,
        .pSetLayouts = set_layouts, .pushConstantRangeCount = 1, .pPushConstantRanges = &push};
    CHECK(VK(CreatePipelineLayout)(device, &layout_info, NULL, &layout));

    static VkPipelineShaderStageRequiredSubgroupSizeCreateInfo wave = {
        TYPE(PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO)};
    wave.requiredSubgroupSize = job.wave;
    for (uint32_t i = 0; i < job.stages; i++)
        stages[i] = (VkPipelineShaderStageCreateInfo){TYPE(PIPELINE_SHADER_STAGE_CREATE_INFO), .pNext = &wave,
            .stage = job.stage[i].bit, .module = load_module(job.stage[i].path), .pName = job.stage[i].entry};
}

/* A graphics stage is built as half a pipeline. The other half being unknown, its varyings all stay;
 * the vertex and colour formats being known, it needs no prolog or epilog. */
static VkPipeline build(VkPipelineCreateFlags flags)
{
    static PFN_vkCreateComputePipelines create_compute;
    static PFN_vkCreateGraphicsPipelines create_graphics;
    if (!create_compute) create_compute = VK(CreateComputePipelines), create_graphics = VK(CreateGraphicsPipelines);

    VkPipeline pipeline;
    if (stages[0].stage == VK_SHADER_STAGE_COMPUTE_BIT) {
        VkComputePipelineCreateInfo info = {TYPE(COMPUTE_PIPELINE_CREATE_INFO), .flags = flags, .stage = stages[0],
                                            .layout = layout};
        CHECK(create_compute(device, NULL, 1, &info, NULL, &pipeline));
        return pipeline;
    }
    VkPipelineColorBlendAttachmentState targets[MAX_COLORS];
    for (int i = 0; i < MAX_COLORS; i++) targets[i] = (VkPipelineColorBlendAttachmentState){.colorWriteMask = 15};
    VkPipelineRenderingCreateInfo rendering = {TYPE(PIPELINE_RENDERING_CREATE_INFO), .viewMask = job.views,
        .colorAttachmentCount = job.colors, .pColorAttachmentFormats = job.color,
        .depthAttachmentFormat = VK_FORMAT_D32_SFLOAT};
    VkGraphicsPipelineLibraryCreateInfoEXT half = {TYPE(GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT), .pNext = &rendering,
        .flags = stages[0].stage == VK_SHADER_STAGE_FRAGMENT_BIT
            ? VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT |
              VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_OUTPUT_INTERFACE_BIT_EXT
            : VK_GRAPHICS_PIPELINE_LIBRARY_VERTEX_INPUT_INTERFACE_BIT_EXT |
              VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT};
    VkGraphicsPipelineCreateInfo info = {
        TYPE(GRAPHICS_PIPELINE_CREATE_INFO), .pNext = &half, .flags = flags | VK_PIPELINE_CREATE_LIBRARY_BIT_KHR,
        .stageCount = job.stages, .pStages = stages, .layout = layout,
        .pVertexInputState = &(VkPipelineVertexInputStateCreateInfo){TYPE(PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO),
            .vertexBindingDescriptionCount = job.attributes, .pVertexBindingDescriptions = job.buffer,
            .vertexAttributeDescriptionCount = job.attributes, .pVertexAttributeDescriptions = job.attribute},
        .pInputAssemblyState = &(VkPipelineInputAssemblyStateCreateInfo){
            TYPE(PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO),
            .topology = job.patch ? VK_PRIMITIVE_TOPOLOGY_PATCH_LIST : VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST},
        .pTessellationState = &(VkPipelineTessellationStateCreateInfo){
            TYPE(PIPELINE_TESSELLATION_STATE_CREATE_INFO), .patchControlPoints = job.patch},
        .pViewportState = &(VkPipelineViewportStateCreateInfo){TYPE(PIPELINE_VIEWPORT_STATE_CREATE_INFO),
            .viewportCount = 1, .pViewports = &(VkViewport){0, 0, 64, 64, 0, 1},
            .scissorCount = 1, .pScissors = &(VkRect2D){{0, 0}, {64, 64}}},
        /* Point mode keeps RADV from deleting a PointSize output. */
        .pRasterizationState = &(VkPipelineRasterizationStateCreateInfo){
            TYPE(PIPELINE_RASTERIZATION_STATE_CREATE_INFO), .polygonMode = VK_POLYGON_MODE_POINT, .lineWidth = 1},
        .pMultisampleState = &(VkPipelineMultisampleStateCreateInfo){
            TYPE(PIPELINE_MULTISAMPLE_STATE_CREATE_INFO), .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT},
        .pDepthStencilState = &(VkPipelineDepthStencilStateCreateInfo){TYPE(PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO)},
        .pColorBlendState = &(VkPipelineColorBlendStateCreateInfo){
            TYPE(PIPELINE_COLOR_BLEND_STATE_CREATE_INFO), .attachmentCount = job.colors, .pAttachments = targets},
    };
    CHECK(create_graphics(device, NULL, 1, &info, NULL, &pipeline));
    return pipeline;
}

static void report_statistics(void)
{
    VkPipeline pipeline = build(VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR);
    VkPipelineExecutablePropertiesKHR executables[MAX_STAGES];
    uint32_t count = MAX_STAGES;
    for (uint32_t i = 0; i < count; i++)
        executables[i] = (VkPipelineExecutablePropertiesKHR){TYPE(PIPELINE_EXECUTABLE_PROPERTIES_KHR)};
    CHECK(VK(GetPipelineExecutablePropertiesKHR)(
        device, &(VkPipelineInfoKHR){TYPE(PIPELINE_INFO_KHR), .pipeline = pipeline}, &count, executables));

    for (uint32_t e = 0; e < count; e++) {
        VkPipelineExecutableInfoKHR info = {TYPE(PIPELINE_EXECUTABLE_INFO_KHR), .pipeline = pipeline,
                                            .executableIndex = e};
        uint32_t stage = executables[e].stages & ~VK_SHADER_STAGE_VERTEX_BIT ?: VK_SHADER_STAGE_VERTEX_BIT;
        VkPipelineExecutableStatisticKHR stats[64];
        uint32_t n = 64;
        for (uint32_t i = 0; i < n; i++)
            stats[i] = (VkPipelineExecutableStatisticKHR){TYPE(PIPELINE_EXECUTABLE_STATISTIC_KHR)};
        CHECK(VK(GetPipelineExecutableStatisticsKHR)(device, &info, &n, stats));
        for (uint32_t i = 0; i < n; i++) printf("stat\t%u\t%s\t%" PRIu64 "\n", stage, stats[i].name, stats[i].value.u64);
    }
}

static int64_t cpu_nanoseconds(void)
{
    struct timespec t;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &t);
    return t.tv_sec * INT64_C(1000000000) + t.tv_nsec;
}

static void report_time(void)
{
    int64_t best = INT64_MAX;
    for (uint32_t i = 0; i < job.runs; i++) {
        int64_t start = cpu_nanoseconds();
        VkPipeline pipeline = build(0);
        int64_t spent = cpu_nanoseconds() - start;
        if (spent < best) best = spent;
        VK(DestroyPipeline)(device, pipeline, NULL);
    }
    printf("nanoseconds\t%" PRId64 "\n", best);
}

static void report_heap(void)
{
    heap.on = 1;
    build(0);
    heap.on = 0;
    printf("heap\t%ld\n", heap.peak);
}

int main(int argc, char **argv)
{
    if (argc != 2) errx(2, "usage: driver LIBVULKAN_RADEON < job");
    read_job();
    void *radv = dlopen(argv[1], RTLD_NOW);
    if (!radv || !(lookup = (PFN_vkGetInstanceProcAddr)dlsym(radv, "vk_icdGetInstanceProcAddr")))
        errx(1, "%s", dlerror());
    /* Keep freed pages, so that page faults stay out of the timings. */
    mallopt(M_TRIM_THRESHOLD, 1 << 30);
    mallopt(M_MMAP_THRESHOLD, 32 << 20);

    open_device();
    /* This pipeline stays alive, so the code arena and the type tables exist before anything is measured. */
    report_statistics();
    report_time();
    report_heap();
    return 0;
}
