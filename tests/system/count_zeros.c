#include <gguf_census/gguf_census.h>

int main(int argc, char **argv) {
    gc_error error = {"usage: count_zeros MODEL"};
    gc_engine *engine = argc == 2 ? gc_engine_new(NULL, &error) : NULL;
    gc_model *model = engine ? gc_model_open(argv[1], NULL, &error) : NULL;
    gc_census *census = model ? gc_census_take(engine, model, NULL, &error) : NULL;
    census ? printf("%llu\n", (unsigned long long)census->total.zero) : fprintf(stderr, "%s\n", error.message);
    return !census;
}
