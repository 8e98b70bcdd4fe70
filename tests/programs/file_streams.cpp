// Uses files through C++'s streams and file system library.
#include <filesystem>
#include <fstream>
#include <iostream>

int main()
{
    namespace fs = std::filesystem;
    fs::create_directories("one/two");
    std::ofstream("one/two/numbers") << 6 << ' ' << 7 << '\n';
    int left = 0;
    int right = 0;
    std::ifstream("one/two/numbers") >> left >> right;
    std::cout << left * right << '\n';
    for (const auto &entry : fs::recursive_directory_iterator("one"))
        std::cout << entry.path() << '\n';
    try {
        std::cout << fs::file_size("absent");
    } catch (const fs::filesystem_error &error) {
        std::cout << error.code().message() << '\n';
    }
}
