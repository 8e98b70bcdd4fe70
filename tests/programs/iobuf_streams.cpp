// Writes 1,000 lines to "lines", flushing each, and adds them up again.
#include <fstream>
#include <iostream>

int main()
{
    {
        std::ofstream out("lines");
        for (int i = 0; i < 1000; i++)
            out << i << std::endl;
    }
    std::ifstream in("lines");
    long sum = 0;
    for (int number; in >> number;)
        sum += number;
    std::cout << sum << std::endl;
}
