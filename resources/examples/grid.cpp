// A library, and with -DAPP a program that asks it for things that it lacks.
namespace geo {
template <typename From, typename To> void convert(const From* in, To* out);
template <typename T> struct Grid { T sum() const; };
struct Shape { virtual double area() const; };
double tolerance();
void resize(int width, int height);
}

#ifndef APP
template <typename From, typename To> void geo::convert(const From* in, To* out) { *out = To(*in); }
template <typename T> T geo::Grid<T>::sum() const { return T(); }
#define FROM(T) template void geo::convert(const T*, float*); template void geo::convert(const T*, double*);
FROM(float) FROM(double) FROM(int)
template struct geo::Grid<long>;
__attribute__((visibility("hidden"))) double geo::tolerance() { return 1e-9; }
namespace geo { void resize(long, long) {} }
#else
template <typename From, typename... To> void use() { (geo::convert<From, To>(nullptr, nullptr), ...); }
int main() {
    use<float, float, short>(), use<double, short>(), use<int, short>(), use<short, float, double, short>();
    geo::resize(3, 4);
    return geo::Grid<long long>().sum() + geo::tolerance() + (new geo::Shape != nullptr);
}
#endif
