// The `sastrugi` command.
#include "command.h"

int main(int count, char **arguments) {
    return (int)command_main(count, arguments, NULL);
}
