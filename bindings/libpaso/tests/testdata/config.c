/* Config files, as paso_read_config lists them. */
#include "check.h"

#define EQUAL(a, b) CHECK(!strcmp((a), (b)))

static void save(const char *path, const char *text) {
    FILE *file = fopen(path, "w");
    CHECK(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

static void check_parameter(const paso_parameter *parameters, size_t count, const char *name, const char *value) {
    CHECK(count == 1);
    EQUAL(parameters[0].name, name);
    EQUAL(parameters[0].value, value);
}

static void lists_all_parts(void) {
    save("a.xml", "<adios-config>notes\n"
                  "<operator name='lossy' type='zfp'><parameter key='rate' value='8'/></operator>\n"
                  "<io name='sim'><engine type='BP4'><parameter key='Colour' value='red'/></engine>\n"
                  "  <transport type='File'><parameter key='Library' value='stdio'/></transport>\n"
                  "  <variable name='T'><operation operator='lossy'/></variable><buffer/></io>\n"
                  "<io name='plain'/></adios-config>");
    paso_config *config;
    OK(paso_read_config("a.xml", &config));
    CHECK(config->io_count == 2 && config->operator_count == 1 && config->warning_count == 1);
    CHECK(strstr(config->warnings[0], "a.xml:1: ignored stray text") != NULL);

    const paso_named_operator *named = &config->operators[0];
    EQUAL(named->name, "lossy");
    EQUAL(named->operator_name, "zfp");
    check_parameter(named->parameters, named->parameter_count, "rate", "8");

    const paso_io_config *sim = &config->ios[0];
    EQUAL(sim->name, "sim");
    EQUAL(sim->engine, "BP4");
    check_parameter(sim->parameters, sim->parameter_count, "Colour", "red");
    CHECK(sim->transport_count == 1 && sim->operation_count == 1 && sim->warning_count == 1);
    EQUAL(sim->transports[0].type, "File");
    check_parameter(sim->transports[0].parameters, sim->transports[0].parameter_count, "Library", "stdio");
    EQUAL(sim->operations[0].variable, "T");
    EQUAL(sim->operations[0].operator_name, "zfp");
    check_parameter(sim->operations[0].parameters, sim->operations[0].parameter_count, "rate", "8");
    CHECK(strstr(sim->warnings[0], "a.xml:5: ignored unknown element \"buffer\"") != NULL);

    CHECK(config->ios[1].engine == NULL && config->ios[1].parameter_count == 0);
    paso_free(config);
}

static void refusals(void) {
    paso_config *config;
    FAILS(paso_read_config("none.xml", &config), PASO_NOT_FOUND, "none.xml");
    CHECK(config == NULL);
    save("a.yaml", "- IO: sim\n\tEngine: {Type: BP5}\n");
    REFUSED(paso_read_config("a.yaml", &config), "a.yaml:2:");
    REFUSED(paso_read_config(NULL, &config), "NULL");
    REFUSED(paso_read_config("a.yaml", NULL), "NULL");
}

int main(int argc, char **argv) {
    static const struct test_case cases[] = {
        {"lists_all_parts", lists_all_parts},
        {"refusals", refusals},
    };
    return run_case(argc, argv, cases, LENGTH(cases));
}
